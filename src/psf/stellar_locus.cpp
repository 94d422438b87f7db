#include "psf/stellar_locus.hpp"

#include <algorithm>
#include <cmath>

#include "measure/measurement.hpp"

namespace skysharp::psf {
namespace {

/// Stars are looked for between these multiples of the model's size. Cosmic rays are smaller.
constexpr float kSmallestRatio = 0.6F;
constexpr float kLargestRatio = 1.35F;
/// No galaxy is so much smaller than a true PSF.
constexpr float kImpossibleRatio = 0.93F;
/// In Poisson sigmas, so 10 stars are the fewest that can be found.
constexpr double kLeastContrast = 3;

std::vector<float> sorted_ratios(const std::vector<StarCandidate>& candidates, float faintest) {
  std::vector<float> ratios;
  for (const auto& [ratio, snr] : candidates) {
    if (snr >= faintest && ratio > kSmallestRatio) ratios.push_back(ratio);
  }
  std::ranges::sort(ratios);
  return ratios;
}

}  // namespace

StellarLocus find_stars(const std::vector<StarCandidate>& candidates) {
  StellarLocus best;
  double best_contrast = kLeastContrast;
  // Brighter stars are fewer, but lie closer together.
  for (const float faintest :
       {measure::kFaintestStar, 2 * measure::kFaintestStar, 6 * measure::kFaintestStar}) {
    const std::vector ratios = sorted_ratios(candidates, faintest);
    const float width = 1.02F + 3 / faintest;
    for (auto first = ratios.begin(); first != ratios.end() && *first < kLargestRatio; ++first) {
      const auto end = std::ranges::upper_bound(ratios, *first * width);
      const auto inside = end - first;
      const auto larger = std::ranges::upper_bound(ratios, *first * width * width) - end;
      const auto smaller = first - ratios.begin();
      const double contrast =
          static_cast<double>(inside - larger) / std::sqrt(static_cast<double>(inside + larger));
      if (contrast <= best_contrast || 2 * smaller > inside) continue;
      best_contrast = contrast;
      best = {inside, first[inside / 2]};
    }
  }
  if (best.stars > 0) return best;

  // A model that is wrong by more in some places than in others smears the crowd.
  const std::vector ratios = sorted_ratios(candidates, measure::kFaintestStar);
  const auto too_small = std::ranges::lower_bound(ratios, kImpossibleRatio) - ratios.begin();
  if (std::sqrt(too_small) <= kLeastContrast) return {};
  return {too_small, ratios[too_small / 2]};
}

}  // namespace skysharp::psf
