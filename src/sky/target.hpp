// The target: the round Gaussian through which results are seen.

#pragma once

#include <memory>

#include "skysharp/core/image.hpp"
#include "skysharp/core/target_fwhm.hpp"

namespace skysharp {

inline constexpr double kFwhmPerSigma = 2.3548200450309493;
inline constexpr double kTargetSigma = kTargetFwhm / kFwhmPerSigma;

/// Its transfer function, for an image of that size.
std::shared_ptr<const Image> target_transfer(Index rows, Index cols);

/// A window that is seen through the usual target, as it would be through one of this FWHM.
Image widened(const Image& restored, double fwhm);

}  // namespace skysharp
