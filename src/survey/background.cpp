#include "skysharp/survey/background.hpp"

#include <cmath>

#include "skysharp/math/inpainting.hpp"
#include "skysharp/math/statistics.hpp"
#include "skysharp/survey/noise.hpp"

namespace skysharp::survey {
namespace {

/// A clipped mean. Clipping block means and not pixels rejects light four times fainter.
float blank_level(const Image& means) {
  constexpr float kClip = 2.5F;
  if (means.isFinite().count() * 8 < means.size()) return kMissing;
  float level = math::median(means);
  // Objects only add light, so the darker side gives the noise.
  const float sigma = level - math::quantile(means, 0.1587);
  for (int round = 0; round < 3; ++round) {
    const Mask blank = (means - level).abs() <= kClip * sigma;
    level += blank.select(means - level, 0).sum() /
             static_cast<float>(std::max<Index>(blank.count(), 1));
  }
  return level;
}

/// The filter shrinks at the edges to stay symmetric, so that a slope passes unchanged.
Image median_filtered(const Image& levels) {
  Image filtered(levels.rows(), levels.cols());
  for (Index row = 0; row < levels.rows(); ++row) {
    for (Index col = 0; col < levels.cols(); ++col) {
      const Index rows = row == 0 || row + 1 == levels.rows() ? 1 : 3;
      const Index cols = col == 0 || col + 1 == levels.cols() ? 1 : 3;
      filtered(row, col) = math::median(crop(levels, Box::around(row, col, rows, cols)));
    }
  }
  return filtered;
}

/// Row i of the result is linear between the two rows of `cells` whose centres are nearest.
Image stretch_rows(const Image& cells, Index count) {
  Image stretched(count, cells.cols());
  for (Index i = 0; i < count; ++i) {
    const float position = (static_cast<float>(i) + 0.5F) * static_cast<float>(cells.rows()) /
                               static_cast<float>(count) -
                           0.5F;
    const Index first =
        std::max<Index>(std::min(static_cast<Index>(position), cells.rows() - 2), 0);
    const Index second = std::min(first + 1, cells.rows() - 1);
    stretched.row(i) = cells.row(first) + (position - static_cast<float>(first)) *
                                              (cells.row(second) - cells.row(first));
  }
  return stretched;
}

}  // namespace

Image estimate_background(const ImageView& pixels, Index cell) {
  const Image means = block_means(pixels);
  Image levels(std::max<Index>(pixels.rows() / cell, 1), std::max<Index>(pixels.cols() / cell, 1));
  for (Index row = 0; row < levels.rows(); ++row) {
    for (Index col = 0; col < levels.cols(); ++col) {
      const Index top = row * means.rows() / levels.rows();
      const Index left = col * means.cols() / levels.cols();
      levels(row, col) =
          blank_level(crop(means, {top, left, (row + 1) * means.rows() / levels.rows() - top,
                                   (col + 1) * means.cols() / levels.cols() - left}));
    }
  }
  math::bridge_gaps(levels);
  const Image across = stretch_rows(median_filtered(levels).transpose(), pixels.cols()).transpose();
  return stretch_rows(across, pixels.rows());
}

}  // namespace skysharp::survey
