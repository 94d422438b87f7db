// The target: the round Gaussian through which results are seen.

#pragma once

#include <memory>

#include "skysharp/core/image.hpp"
#include "skysharp/core/target_fwhm.hpp"

namespace skysharp {

inline constexpr double kFwhmPerSigma = 2.3548200450309493;
inline constexpr double kTargetSigma = kTargetFwhm / kFwhmPerSigma;

/// The target on a grid. It is sampled at the pixels' centres, which folds what it passes beyond
/// the Nyquist frequency back into the band.
struct Target {
  Target(Index rows, Index cols);

  Image transfer;  ///< for a sky that has nothing beyond the band
  Image sampled;   ///< for one made of points on the pixels' centres; it keeps their flux
  Image aliased;   ///< what is folded back from such a point, over `transfer`
};
std::shared_ptr<const Target> target_of(Index rows, Index cols);

/// Adds a Gaussian of that flux and covariance, seen through the target. Both the centre and the
/// covariance are in (row, column).
void add_through_target(Image& image, float flux, const Eigen::Vector2d& centre,
                        const Eigen::Matrix2d& covariance = Eigen::Matrix2d::Zero());

/// A window that is seen through the usual target, as it would be through one of this FWHM.
Image widened(const Image& restored, double fwhm);

}  // namespace skysharp
