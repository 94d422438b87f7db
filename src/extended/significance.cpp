#include "extended/significance.hpp"

#include <array>
#include <sstream>

#include <fmt/format.h>

#include "core/text.hpp"
#include "extended/grid.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::extended {
namespace {

/// 1 - exp(-x) for x >= 0, to 1e-5, in arithmetic that vectorises.
float saturation(float x) {
  const float y = smaller(x, 20) / 8;
  float growth = 1 + y * (1 + y * (1 / 2.F + y * (1 / 6.F + y / 24)));
  growth *= growth;
  growth *= growth;
  return 1 - 1 / (growth * growth);
}

SKYSHARP_VECTORISED void judge_power(float* power, const float* variance, float gain, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float above = larger(std::sqrt(power[i] / (gain * variance[i])) - 1, 0);
    power[i] = saturation(0.75F * above * above);
  }
}

}  // namespace

std::vector<Significance> parse_significance(const std::string& list, Index scales) {
  constexpr std::array<std::string_view, 3> kNames{"sigma", "correlation", "none"};
  std::vector<Significance> masks;
  std::istringstream entries(list + ",");
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto* const name = std::ranges::find(kNames, trimmed(entry));
    if (name == kNames.end()) {
      throw InputError(
          fmt::format("significance must be sigma, correlation or none, not '{}'", entry));
    }
    masks.push_back(static_cast<Significance>(name - kNames.begin()));
  }
  if (std::ssize(masks) > scales) {
    throw InputError(
        fmt::format("significance names {} masks, and there are {} scales", masks.size(), scales));
  }
  masks.resize(scales, masks.back());
  return masks;
}

void to_sigma_mask(Line power, ConstLine variance, float gain) {
  judge_power(power.data(), variance.data(), gain, power.size());
}

void to_correlation_mask(Line covariance, ConstLine first_power, ConstLine second_power,
                         float alpha) {
  constexpr float kTiny = 1e-20F;
  const auto correlation = covariance * (first_power * second_power + kTiny).rsqrt();
  covariance = (alpha * correlation.max(kTiny).min(1.F).log()).max(-30.F).exp();
}

}  // namespace skysharp::extended
