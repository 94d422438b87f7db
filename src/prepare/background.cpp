#include "prepare/background.hpp"

#include <cmath>

#include "math/inpainting.hpp"
#include "math/statistics.hpp"
#include "prepare/blank_sky.hpp"
#include "prepare/cells.hpp"

namespace skysharp::prepare {
namespace {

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

/// NaN in the cells that have too few blocks.
Image cell_levels(const Image& means, Index cell) {
  return for_cells(Box::of(means), cell / kBlock,
                   [&](const Box& box) { return blank_level(crop(means, box)); });
}

/// Discards the blocks on and around objects, whose wings are too faint to be clipped one by one.
/// Dark patches go too, or any structure in the sky would bias it low.
Image without_objects(const Image& means, const Image& sky) {
  constexpr float kPatchSigmas = 4;
  const Image excess = sums_of_nine(means.isFinite().select(means - sky, 0));
  const math::Distribution sample(
      excess(Eigen::seq(0, excess.rows() - 1, 3), Eigen::seq(0, excess.cols() - 1, 3)));
  const float level = sample.quantile(0.5);
  const float limit = kPatchSigmas * (level - sample.quantile(kOneSigmaBelow));
  return (sums_of_nine(((excess - level).abs() > limit).cast<float>()) > 0).select(kMissing, means);
}

}  // namespace

Image estimate_background(const ImageView& pixels, Index cell) {
  const Image means = block_means(pixels);
  Image levels = cell_levels(means, cell);
  if (levels.isNaN().all()) levels = math::median(means);
  math::bridge_gaps(levels);
  levels = median_filtered(levels);
  const Image refined =
      cell_levels(without_objects(means, stretched(levels, Box::of(means))), cell);
  return stretched(median_filtered(refined.isFinite().select(refined, levels)), Box::of(pixels));
}

}  // namespace skysharp::prepare
