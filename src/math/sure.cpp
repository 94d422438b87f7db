#include "skysharp/math/sure.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace skysharp::math {
namespace {

// Modes are pooled by their ratio in bins of half an octave, and lambda is tried at each octave.
// The risk is then a correlation with a fixed table. Pooling moves lambda by a few percent.
constexpr int kLowestOctave = -40;
constexpr int kBins = 2 * 56;
constexpr int kLowestLambda = -32;
constexpr int kHighestLambda = 8;
constexpr int kLambdas = kHighestLambda - kLowestLambda + 1;

int bin_of(float ratio) {
  // A float's exponent and first mantissa bit.
  const auto half_octaves = static_cast<int>(std::bit_cast<std::uint32_t>(ratio) >> 22U) - 2 * 127;
  return std::clamp(half_octaves - 2 * kLowestOctave, 0, kBins - 1);
}

/// lambda / (ratio + lambda) at the highest lambda; each octave below starts two entries later.
Eigen::ArrayXd make_rejected() {
  const Eigen::ArrayXd octaves =
      axis(kBins + 2 * (kLambdas - 1), kLowestOctave + 0.29 - kHighestLambda, 0.5).cast<double>();
  return 1 / (1 + Eigen::pow(2., octaves));
}

}  // namespace

float sure_lambda(const Image& power, const Image& ratio, const Image& multiplicity,
                  float caution) {
  // Neighbouring modes tend to share a bin, so they take turns between two sets of sums.
  Eigen::Array<float, 4, kBins> pooled = decltype(pooled)::Zero();
  for (Index i = 0; i < power.size(); ++i) {
    float* const sums = &pooled(2 * (i % 2), bin_of(ratio(i)));
    sums[0] += power(i) * multiplicity(i);
    sums[1] += multiplicity(i);
  }
  const Eigen::Array<float, kBins, 1> powers = pooled.row(0) + pooled.row(2);
  const Eigen::Array<float, kBins, 1> costs = 2 * caution * (pooled.row(1) + pooled.row(3));

  static const Eigen::ArrayXf kRejected = make_rejected().max(1e-12).cast<float>();
  Eigen::Array<double, kLambdas, 1> risk;
  for (Index i = 0; i < kLambdas; ++i) {
    const auto rejected = kRejected.segment<kBins>(2 * i);
    risk[i] = (rejected * (powers * rejected - costs)).sum();
  }

  Index best = 0;
  risk.minCoeff(&best);
  auto octaves_below = static_cast<double>(best);
  if (best > 0 && best + 1 < kLambdas) {
    const double curvature = risk[best - 1] - 2 * risk[best] + risk[best + 1];
    if (curvature > 0) octaves_below += (risk[best - 1] - risk[best + 1]) / (2 * curvature);
  }
  return static_cast<float>(std::exp2(kHighestLambda - octaves_below));
}

}  // namespace skysharp::math
