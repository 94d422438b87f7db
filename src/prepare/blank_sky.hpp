// Where an image shows nothing but sky.

#pragma once

#include <utility>
#include <vector>

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// Light is looked for in the means of square blocks of this many pixels a side. That rejects light
/// four times fainter than single pixels would.
inline constexpr Index kBlock = 4;
using Block = Eigen::Array<float, kBlock, kBlock, Eigen::RowMajor>;
/// With fewer, the sky tells nothing of the noise.
inline constexpr std::size_t kFewestBlankBlocks = 16;

/// NaN if more than half of the values are.
template <class Values>
float finite_mean(const Values& values) {
  const float mean = values.mean();
  if (std::isfinite(mean)) return mean;
  const Index count = values.isFinite().count();
  return 2 * count < values.size()
             ? kMissing
             : values.isFinite().select(values, 0).sum() / static_cast<float>(count);
}

/// The means of the whole blocks; NaN where most of one is missing.
Image block_means(const ImageView& pixels);

/// The sky under these block means; NaN if too few of them are known.
float blank_level(const Image& means);

struct BlankSky {
  float level = kMissing;
  std::vector<std::pair<Index, Index>> blocks{};  ///< the first pixel of each
};

/// The blocks that are at the sky's level, as are all their neighbours. Empty if they are too few.
BlankSky find_blank_sky(const ImageView& pixels);

/// The share of a Gaussian that lies more than one sigma below its mean.
inline constexpr double kOneSigmaBelow = 0.1587;

}  // namespace skysharp::prepare
