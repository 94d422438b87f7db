#include "prepare/noise_map.hpp"

#include "math/inpainting.hpp"
#include "math/statistics.hpp"
#include "prepare/blank_sky.hpp"
#include "prepare/cells.hpp"

namespace skysharp::prepare {
namespace {

/// In blocks.
constexpr Index kNoiseCell = 8;

/// The power of each block at the finest scale, to which a galaxy adds least.
Image fine_powers(const ImageView& pixels) {
  Image powers(pixels.rows() / kBlock, pixels.cols() / kBlock);
  for (Index row = 0; row < powers.rows(); ++row) {
    for (Index col = 0; col < powers.cols(); ++col) {
      const auto block = pixels.block<kBlock, kBlock>(row * kBlock, col * kBlock);
      const Eigen::Array<float, 3, kBlock, Eigen::RowMajor> steps =
          block.topRows<3>() - block.bottomRows<3>();
      powers(row, col) = (steps.leftCols<3>() - steps.rightCols<3>()).square().sum();
    }
  }
  return powers;
}

/// Without the cosmic rays; NaN if under a third of the blocks are known.
float clipped_mean(const Image& powers) {
  const Mask usual = powers < 6 * math::median(powers);
  const Index count = usual.count();
  return 3 * count < powers.size() ? kMissing
                                   : usual.select(powers, 0).sum() / static_cast<float>(count);
}

/// That power in each cell, from its blank blocks; NaN for a cell on a galaxy. Light is what raises
/// a block's mean above its fine power, which a change in depth does not.
Image cell_powers(const ImageView& pixels) {
  /// Three sigma of a Gaussian, squared, over the median of its square.
  constexpr float kLitBlock = 20;
  constexpr float kLitCell = 4;
  const Image powers = fine_powers(pixels);
  const Image light = block_means(pixels).square() / powers;
  const Box whole = Box::of(powers);
  const Image of_cells =
      for_cells(whole, kNoiseCell, [&](const Box& box) { return math::median(crop(light, box)); });
  const float blank = math::quantile(of_cells, 0.25);
  const Image unlit = (light < kLitBlock * blank).select(powers, kMissing);
  return (of_cells < kLitCell * blank)
      .select(for_cells(whole, kNoiseCell,
                        [&](const Box& box) { return clipped_mean(crop(unlit, box)); }),
              kMissing);
}

}  // namespace

Image measure_relative_sigma(const ImageView& pixels) {
  /// Four times the scatter of one cell's variance, in white noise.
  constexpr float kLeastTolerance = 0.33F;
  Image cells = cell_powers(pixels);
  cells = (cells / math::median(cells)).log();
  if (cells.isFinite().count() < 9) return {};
  const Index pairs = cells.size() - 1;
  const Image line = cells.reshaped<Eigen::RowMajor>(1, cells.size());
  const float tolerance = std::max(
      kLeastTolerance, 2.8F * math::robust_sigma(line.leftCols(pairs) - line.rightCols(pairs)));
  // Cells of another depth have pulled the median their way.
  cells -= math::median((cells.abs() <= tolerance).select(cells, kMissing));
  math::bridge_gaps(cells);

  // Each cell takes the value of the widest region that it agrees with.
  const Image around = median_filtered(cells);
  cells = ((cells - around).abs() > tolerance)
              .select(cells, (around.abs() > tolerance / 1.5F).select(around, 0));
  if ((cells == 0).all()) return {};
  const Image sigmas = (cells / 2).exp();
  return stretched(sigmas, Box::of(pixels)).max(sigmas.minCoeff());
}

}  // namespace skysharp::prepare
