#pragma once

#include "core/limits.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::survey {

/// Divides an image into tiles of nearly equal size, numbered row by row.
class Tiling {
 public:
  explicit Tiling(const Box& image)
      : image_(image), down_(divide_up(image.rows, kSide)), across_(divide_up(image.cols, kSide)) {}

  [[nodiscard]] Index count() const { return down_ * across_; }
  [[nodiscard]] Index at(Index row, Index col) const {
    return row * down_ / image_.rows * across_ + col * across_ / image_.cols;
  }
  [[nodiscard]] Box core(Index tile) const {
    const auto start = [](Index i, Index tiles, Index pixels) {
      return divide_up(i * pixels, tiles);
    };
    const Index top = start(tile / across_, down_, image_.rows);
    const Index left = start(tile % across_, across_, image_.cols);
    return {top, left, start(tile / across_ + 1, down_, image_.rows) - top,
            start(tile % across_ + 1, across_, image_.cols) - left};
  }
  /// All that the objects of a tile can need.
  [[nodiscard]] Box with_margin(Index tile) const {
    return core(tile).grown(kLargestWindow / 2) & image_;
  }

 private:
  static constexpr Index kSide = 768;

  Box image_;
  Index down_;
  Index across_;
};

}  // namespace skysharp::survey
