#include "prepare/noise_map.hpp"

#include "math/inpainting.hpp"
#include "math/statistics.hpp"
#include "prepare/blank_sky.hpp"
#include "prepare/cells.hpp"

namespace skysharp::prepare {
namespace {

/// In blocks.
constexpr Index kNoiseCell = 8;

/// The variance of each block about its mean; NaN where it holds light or lacks pixels.
Image blank_variances(const ImageView& pixels) {
  /// Three sigma of a Gaussian, squared, over the median of its square.
  constexpr float kLit = 20;
  const Image means = block_means(pixels);
  Image variances(means.rows(), means.cols());
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {
      variances(row, col) =
          (pixels.block<kBlock, kBlock>(row * kBlock, col * kBlock) - means(row, col))
              .square()
              .sum();
    }
  }
  const Image light = means.square() / variances;
  const float usual =
      math::median(light(Eigen::seq(0, light.rows() - 1, 2), Eigen::seq(0, light.cols() - 1, 2)));
  return (light < kLit * usual).select(variances, kMissing);
}

/// Without the cosmic rays; NaN if under a third of the blocks are blank.
float cell_variance(const Image& variances) {
  const Mask usual = variances < 4 * math::median(variances);
  const Index count = usual.count();
  return 3 * count < variances.size()
             ? kMissing
             : usual.select(variances, 0).sum() / static_cast<float>(count);
}

}  // namespace

Image measure_relative_sigma(const ImageView& pixels) {
  /// Four times the scatter of one cell's variance, in white noise.
  constexpr float kLeastTolerance = 0.19F;
  const Image variances = blank_variances(pixels);
  Image cells = for_cells(Box::of(variances), kNoiseCell,
                          [&](const Box& box) { return cell_variance(crop(variances, box)); });
  cells = (cells / math::median(cells)).log();
  if (cells.isFinite().count() < 9) return {};
  const Index pairs = cells.size() - 1;
  const Image line = cells.reshaped<Eigen::RowMajor>(1, cells.size());
  const float tolerance = std::max(
      kLeastTolerance, 2.8F * math::robust_sigma(line.leftCols(pairs) - line.rightCols(pairs)));
  math::bridge_gaps(cells);

  // Each cell takes the value of the widest region that it agrees with.
  const Image around = sums_of_nine(cells) / sums_of_nine(Image::Ones(cells.rows(), cells.cols()));
  cells = ((cells - around).abs() > tolerance)
              .select(cells, (around.abs() > tolerance / 2.5F).select(around, 0));
  if ((cells == 0).all()) return {};
  const Image sigmas = (cells / 2).exp();
  return stretched(sigmas, Box::of(pixels)).max(sigmas.minCoeff());
}

}  // namespace skysharp::prepare
