#include "prepare/noise.hpp"

#include <cmath>
#include <vector>

#include <Eigen/Cholesky>

#include "math/statistics.hpp"
#include "prepare/blank_sky.hpp"

namespace skysharp::prepare {
namespace {

/// Predicts each sky pixel from the 12 nearest that come before it. What cannot be predicted is
/// white, so the predictor gives the whitening kernel. Returns white noise if there is too little
/// sky for the fit.
Noise fit_autoregression(const ImageView& pixels, const BlankSky& sky, float roughness) {
  constexpr Index kReach = 2;
  constexpr Index kWidth = 2 * kReach + 1;
  constexpr Index kTaps = kReach * kWidth + kReach + 1;
  constexpr std::size_t kMostBlocks = 1024;
  /// A white floor, relative to the variance, that bounds how far whitening amplifies.
  constexpr double kFloor = 0.003;

  using Gram = Eigen::Matrix<double, kTaps, kTaps>;
  Gram gram = Gram::Zero();
  std::size_t used = 0;
  for (std::size_t i = 0; i < sky.blocks.size(); i += sky.blocks.size() / kMostBlocks + 1) {
    const auto [top, left] = sky.blocks[i];
    if (!Box::of(pixels).contains(
            {top - kReach, left - kReach, kBlock + kReach, kBlock + 2 * kReach}))
      continue;
    Eigen::Matrix<float, kBlock * kBlock, kTaps> shifted;
    for (Index tap = 0; tap < kTaps; ++tap) {
      Eigen::Map<Block>(shifted.col(tap).data()) =
          pixels.block<kBlock, kBlock>(top + tap / kWidth - kReach, left + tap % kWidth - kReach) -
          sky.level;
    }
    Gram products = shifted.transpose().lazyProduct(shifted).cast<double>();
    used += shifted.rows();
    if (!std::isfinite(products.trace())) {
      for (Index pixel = 0; pixel < shifted.rows(); ++pixel) {
        if (shifted.row(pixel).allFinite()) continue;
        shifted.row(pixel).setZero();
        --used;
      }
      products = shifted.transpose().lazyProduct(shifted).cast<double>();
    }
    gram += products;
  }
  if (used < kFewestBlankBlocks * kBlock * kBlock) return {roughness};

  gram /= static_cast<double>(used);
  const double variance = gram.trace() / kTaps;
  // The last tap and those before it span half of the lags, and the other half mirror them.
  const double summed = 2 * gram.col(kTaps - 1).sum() / variance - 1;
  gram.diagonal().array() += kFloor * variance;
  const Eigen::Matrix<double, kTaps, 1> taps =
      gram.llt().solve(Eigen::Matrix<double, kTaps, 1>::Unit(kTaps - 1));
  Image whitener = Image::Zero(kReach + 1, kWidth);
  // Each fitted coefficient takes a little of the noise with it.
  const double overfit = 1 - static_cast<double>(kTaps) / static_cast<double>(used);
  for (Index tap = 0; tap < kTaps; ++tap) {
    whitener(tap) = static_cast<float>(taps[tap] * std::sqrt(overfit * variance / taps[kTaps - 1]));
  }
  return {.sigma = static_cast<float>(std::sqrt(variance)),
          .whitener = whitener.reverse(),
          .least_summed_correlation = static_cast<float>(std::max(summed, 0.))};
}

}  // namespace

NoiseEstimate estimate_noise(const ImageView& pixels) {
  const BlankSky sky = find_blank_sky(pixels);
  // Two estimates of the variance that agree only if neighbouring pixels are independent.
  double about_mean = 0;
  double between_neighbours = 0;
  double blocks = 0;
  for (const auto& [top, left] : sky.blocks) {
    const Block block = pixels.block<kBlock, kBlock>(top, left);
    const float steps = finite_mean((block.topRows<3>() - block.bottomRows<3>()).square()) +
                        finite_mean((block.leftCols<3>() - block.rightCols<3>()).square());
    if (!std::isfinite(steps)) continue;
    const auto count =
        static_cast<float>(std::isfinite(block.sum()) ? block.size() : block.isFinite().count());
    about_mean += finite_mean((block - finite_mean(block)).square()) * count / (count - 1);
    between_neighbours += steps / 4;
    ++blocks;
  }
  if (blocks < kFewestBlankBlocks) {
    return {{wavelet_sigma(pixels)}, kMissing};
  }
  const auto roughness = static_cast<float>(std::sqrt(about_mean / blocks));
  // For white noise this has a scatter of 0.15 / sqrt(blocks).
  const double correlation = 1 - between_neighbours / about_mean;
  const bool correlated = std::abs(correlation) > std::max(0.02, 0.6 / std::sqrt(blocks));
  return {correlated ? fit_autoregression(pixels, sky, roughness) : Noise{roughness}, sky.level,
          blocks * kBlock * kBlock / static_cast<double>(pixels.size())};
}

float wavelet_sigma(const ImageView& pixels) {
  const Eigen::Matrix<float, 6, 1> high_pass{-0.33267055F, 0.80689151F, -0.45987750F,
                                             -0.13501102F, 0.08544127F, 0.03522629F};
  if (pixels.rows() < 6 || pixels.cols() < 6) return 0;
  Image detail(pixels.rows() / 2 - 2, pixels.cols() / 2 - 2);
  for (Index row = 0; row < detail.rows(); ++row) {
    const Eigen::RowVectorXf line =
        high_pass.transpose().lazyProduct(pixels.middleRows<6>(2 * row).matrix());
    for (Index col = 0; col < detail.cols(); ++col)
      detail(row, col) = line.segment<6>(2 * col) * high_pass;
  }
  const float sigma =
      math::robust_sigma((detail == 0).select(kMissing, detail));  // Zero is padding.
  return std::isfinite(sigma) ? sigma : 0;
}

}  // namespace skysharp::prepare
