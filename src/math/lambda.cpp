#include "math/lambda.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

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

using Bins = Eigen::Array<float, kBins, 1>;
using Curve = Eigen::Array<double, kLambdas, 1>;

/// Evaluates a function of the rejected shares at each lambda, from the highest down.
template <class Function>
Curve tabulate(Function function) {
  static const Eigen::ArrayXf kRejected = make_rejected().max(1e-12).cast<float>();
  Curve values;
  for (Index i = 0; i < kLambdas; ++i) values[i] = function(kRejected.segment<kBins>(2 * i));
  return values;
}

/// Minus the curvature of the L-curve, which is least at its corner.
Curve l_curve(const Bins& powers, const Curve& residual) {
  const Curve x = residual.log();
  const Curve y = tabulate([&](const auto& r) { return (powers * r * (1 - r)).sum(); }).log() +
                  std::numbers::ln2 * Curve::LinSpaced(0, kLambdas - 1);
  Curve bend = Curve::Zero();
  for (Index i = 1; i + 1 < kLambdas; ++i) {
    const double dx = (x[i + 1] - x[i - 1]) / 2;
    const double dy = (y[i + 1] - y[i - 1]) / 2;
    const double turn =
        dx * (y[i + 1] - 2 * y[i] + y[i - 1]) - dy * (x[i + 1] - 2 * x[i] + x[i - 1]);
    // Where the curve hardly moves, its direction is only rounding.
    bend[i] = turn / std::pow(dx * dx + dy * dy + 1e-3, 1.5);
  }
  return bend;
}

Curve criterion(LambdaRule rule, const Bins& powers, const Bins& modes, float caution) {
  if (rule == LambdaRule::sure) {
    const Bins costs = 2 * caution * modes;
    return tabulate([&](const auto& r) { return (r * (powers * r - costs)).sum(); });
  }
  if (rule == LambdaRule::bayes) {
    return tabulate([&](const auto& r) {
      return modes.sum() * std::log((powers * r).sum()) - (modes * r.log()).sum();
    });
  }
  const Curve residual = tabulate([&](const auto& r) { return (powers * r.square()).sum(); });
  if (rule == LambdaRule::gcv)
    return residual / tabulate([&](const auto& r) { return (modes * r).sum(); }).square();
  if (rule == LambdaRule::morozov) return (residual / modes.sum()).log().square();
  return l_curve(powers, residual);
}

}  // namespace

float choose_lambda(LambdaRule rule, const Image& power, const Image& ratio, const Image& weight,
                    float caution) {
  // Neighbouring modes tend to share a bin, so they take turns between two sets of sums.
  Eigen::Array<float, 4, kBins> pooled = decltype(pooled)::Zero();
  for (Index i = 0; i < power.size(); ++i) {
    float* const sums = &pooled(2 * (i % 2), bin_of(ratio(i)));
    sums[0] += power(i) * weight(i);
    sums[1] += weight(i);
  }
  const Curve risk =
      criterion(rule, pooled.row(0) + pooled.row(2), pooled.row(1) + pooled.row(3), caution);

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
