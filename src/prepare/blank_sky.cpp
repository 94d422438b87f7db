#include "prepare/blank_sky.hpp"

#include "core/vectorised.hpp"
#include "math/statistics.hpp"

namespace skysharp::prepare {
namespace {

constexpr float kBlankSigmas = 3;
constexpr double kLeastBlankShare = 0.3;

/// The scatter of blocks about their neighbours, which smooth light does not raise.
float block_scatter(const Image& means) {
  if (means.rows() < 2 || means.cols() < 2) return kMissing;
  const auto corner = [&](Index top, Index left) {
    return means.block(top, left, means.rows() - 1, means.cols() - 1);
  };
  return math::robust_sigma((corner(0, 0) - corner(0, 1) - corner(1, 0) + corner(1, 1)) / 2);
}

/// Moves `level` to the mean of the blocks within `limit` of it, and says which those are. To sum
/// `about_level` keeps a bright sky's digits.
std::pair<float, Mask> clip(const Image& means, float level, float limit, bool about_level) {
  Mask blank;
  for (int round = 0; round < 3; ++round) {
    blank = (means - level).abs() <= limit;
    const Index count = blank.count();
    if (count == 0) break;
    const float origin = about_level ? level : 0;
    level = origin + blank.select(means - origin, 0).sum() / static_cast<float>(count);
  }
  return {level, std::move(blank)};
}

SKYSHARP_VECTORISED void average_blocks(const float* pixels, Index stride, float* means,
                                        Index count) {
#pragma omp simd
  for (Index block = 0; block < count; ++block) {
    float sum = 0;
#pragma GCC unroll 16
    for (Index i = 0; i < kBlock * kBlock; ++i)
      sum += pixels[i / kBlock * stride + block * kBlock + i % kBlock];
    means[block] = sum / (kBlock * kBlock);
  }
}

}  // namespace

Image block_means(const ImageView& pixels) {
  Image means(pixels.rows() / kBlock, pixels.cols() / kBlock);
  for (Index row = 0; row < means.rows(); ++row)
    average_blocks(pixels.row(row * kBlock).data(), pixels.outerStride(), means.row(row).data(),
                   means.cols());
  if (all_finite(means)) return means;
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {
      if (!std::isfinite(means(row, col)))
        means(row, col) = finite_mean(pixels.block<kBlock, kBlock>(row * kBlock, col * kBlock));
    }
  }
  return means;
}

float blank_level(const Image& means) {
  constexpr float kClip = 2.5F;
  if (means.isFinite().count() * 8 < means.size()) return kMissing;
  const math::Distribution values(means);
  const float median = values.quantile(0.5);
  // Objects only add light, so the darker side gives the noise.
  return clip(means, median, kClip * (median - values.quantile(kOneSigmaBelow)),
              /*about_level=*/true)
      .first;
}

BlankSky find_blank_sky(const ImageView& pixels) {
  Image means = block_means(pixels);
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {  // Constant blocks are padding, not sky.
      const auto block = pixels.block<kBlock, kBlock>(row * kBlock, col * kBlock);
      if (block(0, 0) == block(1, 1) && (block == block(0, 0)).all()) means(row, col) = kMissing;
    }
  }
  const auto [level, blank] = clip(means, math::quantile(means, 0.3),
                                   kBlankSigmas * block_scatter(means), /*about_level=*/false);
  BlankSky sky{level};
  if (static_cast<double>(blank.count()) <
      kLeastBlankShare * static_cast<double>(means.isFinite().count()))
    return {};

  sky.blocks.reserve(means.size());
  Mask clear = Mask::Constant(means.rows() + 2, means.cols() + 2, true);
  crop(clear, {1, 1, means.rows(), means.cols()}) = blank;
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {
      if (clear.block<3, 3>(row, col).all()) sky.blocks.emplace_back(row * kBlock, col * kBlock);
    }
  }
  return sky.blocks.size() < kFewestBlankBlocks ? BlankSky{} : sky;
}

}  // namespace skysharp::prepare
