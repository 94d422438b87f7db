#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <Eigen/Core>

#include "skysharp/core/numbers.hpp"

namespace skysharp {

/// Pixels are indexed (row, column), which is FITS's (y - 1, x - 1).
template <class Value>
using Pixels = Eigen::Array<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Image = Pixels<float>;
using ImageView = Eigen::Ref<const Image>;
using Mask = Pixels<bool>;

/// A rectangle of pixels. It may reach outside the image that it refers to.
struct Box {
  Index top = 0;
  Index left = 0;
  Index rows = 0;
  Index cols = 0;

  /// The box whose pixel [rows / 2, cols / 2] is (row, col).
  static Box around(Index row, Index col, Index rows, Index cols) {
    return {row - rows / 2, col - cols / 2, rows, cols};
  }
  template <class Array>
  static Box of(const Array& image) {
    return {0, 0, image.rows(), image.cols()};
  }

  [[nodiscard]] Index bottom() const { return top + rows; }
  [[nodiscard]] Index right() const { return left + cols; }
  [[nodiscard]] Index area() const { return rows * cols; }
  [[nodiscard]] bool empty() const { return rows <= 0 || cols <= 0; }
  [[nodiscard]] bool contains(Index row, Index col) const {
    return row >= top && row < bottom() && col >= left && col < right();
  }
  [[nodiscard]] bool contains(const Box& other) const { return (*this & other) == other; }
  [[nodiscard]] Box resized(Index new_rows, Index new_cols) const {
    return around(top + rows / 2, left + cols / 2, new_rows, new_cols);
  }
  [[nodiscard]] Box grown(Index margin) const {
    return {top - margin, left - margin, rows + 2 * margin, cols + 2 * margin};
  }
  /// The same pixels, counted from the corner of `frame`.
  [[nodiscard]] Box within(const Box& frame) const {
    return {top - frame.top, left - frame.left, rows, cols};
  }

  /// The reverse of `within`.
  [[nodiscard]] Box placed_in(const Box& frame) const {
    return {top + frame.top, left + frame.left, rows, cols};
  }

  /// The overlap.
  friend Box operator&(const Box& a, const Box& b) {
    const Index row = std::max(a.top, b.top);
    const Index col = std::max(a.left, b.left);
    return {row, col, std::max<Index>(std::min(a.bottom(), b.bottom()) - row, 0),
            std::max<Index>(std::min(a.right(), b.right()) - col, 0)};
  }
  /// The smallest box that holds both.
  friend Box operator|(const Box& a, const Box& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    const Index row = std::min(a.top, b.top);
    const Index col = std::min(a.left, b.left);
    return {row, col, std::max(a.bottom(), b.bottom()) - row, std::max(a.right(), b.right()) - col};
  }
  bool operator==(const Box&) const = default;
};

/// A view of the pixels in `box`, which must lie inside the image.
template <class Array>
auto crop(Array& image, const Box& box) {
  return image.block(box.top, box.left, box.rows, box.cols);
}

/// A copy of the pixels in `box`, with `outside` where the image has none.
inline Image cut(const ImageView& image, const Box& box, float outside = 0) {
  const Box overlap = box & Box::of(image);
  if (overlap == box) return crop(image, box);
  Image result = Image::Constant(box.rows, box.cols, outside);
  if (!overlap.empty()) crop(result, overlap.within(box)) = crop(image, overlap);
  return result;
}

/// Adds `source` to `target` where their boxes overlap.
inline void add_overlap(Eigen::Ref<Image> target, const Box& target_box, const ImageView& source,
                        const Box& source_box) {
  const Box overlap = target_box & source_box;
  if (!overlap.empty())
    crop(target, overlap.within(target_box)) += crop(source, overlap.within(source_box));
}

/// Part of a larger image that is zero elsewhere.
struct Patch {
  Box box;
  Image pixels;

  [[nodiscard]] Image in(const Box& frame) const { return cut(pixels, frame.within(box)); }
};

/// The coordinates first, first + step, ... of `count` samples along one axis.
inline Eigen::ArrayXf axis(Index count, double first, double step = 1) {
  return (Eigen::ArrayXd::LinSpaced(count, 0, static_cast<double>(count - 1)) * step + first)
      .cast<float>();
}

/// The image whose pixel (row, col) is down(row) * across(col).
inline Image outer(const Eigen::ArrayXf& down, const Eigen::ArrayXf& across) {
  return (down.matrix() * across.matrix().transpose()).array();
}

/// False if any pixel is NaN or infinite. Unlike Eigen's allFinite, it is vectorised.
bool all_finite(const ImageView& image);

/// Ignores NaN.
float largest_magnitude(const Image& image);

/// The row and the column of the brightest pixel.
std::pair<Index, Index> peak_of(const ImageView& image);

}  // namespace skysharp
