#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skysharp/core/image.hpp"

namespace skysharp::extended {

/// How the probability that a coefficient holds signal is judged.
enum class Significance : std::uint8_t { sigma, correlation, none };

/// One for each scale, from a list whose last entry serves the remaining ones. Throws InputError.
std::vector<Significance> parse_significance(const std::string& list, Index scales);

// The sigma mask is Eq. 15 on the data, which tells where there is structure, times Eq. 15 on the
// residual, which closes it once that structure is fitted. Each opens at this multiple of the
// noise's variance: above the window's own scatter, and below it.
inline constexpr float kDataFloor = 1.3F;
inline constexpr float kResidualFloor = 0.25F;

using Line = Eigen::Ref<Eigen::Array<float, 1, Eigen::Dynamic>>;
using ConstLine = const Eigen::Ref<const Eigen::Array<float, 1, Eigen::Dynamic>>&;

/// Eq. 15. Turns the local mean of squared coefficients into the mask, where noise alone would
/// give `gain` times `variance`.
void to_sigma_mask(Line power, ConstLine variance, float gain);
/// Eq. 16. Turns the local mean of the products of two images' coefficients into the mask.
void to_correlation_mask(Line covariance, ConstLine first_power, ConstLine second_power,
                         float alpha);

}  // namespace skysharp::extended
