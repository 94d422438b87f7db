#include "prepare/background.hpp"

#include <cmath>

#include "math/inpainting.hpp"
#include "math/statistics.hpp"
#include "prepare/blank_sky.hpp"
#include "prepare/cells.hpp"

namespace skysharp::prepare {
namespace {

/// NaN in the cells that have too few blocks.
Image cell_levels(const Image& means, Index cell) {
  return for_cells(Box::of(means), cell / kBlock,
                   [&](const Box& box) { return blank_level(crop(means, box)); });
}

Image sums_of_nine(const Image& values) {
  const Image padded = cut(values, Box::of(values).grown(1));
  const Image down = padded.topRows(values.rows()) + padded.middleRows(1, values.rows()) +
                     padded.bottomRows(values.rows());
  return down.leftCols(values.cols()) + down.middleCols(1, values.cols()) +
         down.rightCols(values.cols());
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
