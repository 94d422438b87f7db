#pragma once

#include <cmath>

#include "skysharp/core/image.hpp"

namespace skysharp {

/// "Restored" means seen through a round Gaussian of this FWHM, in pixels.
inline constexpr double kTargetFwhm = 1.4;
inline constexpr double kFwhmPerSigma = 2.3548200450309493;
inline constexpr double kTargetSigma = kTargetFwhm / kFwhmPerSigma;

/// A window's sides are multiples of this, which suits both the transforms and the networks.
inline constexpr Index kWindowGranularity = 8;

/// Stationary Gaussian noise.
struct Noise {
  /// A floor on the whitener's transfer function, whose small values are poorly measured.
  static constexpr float kWeakestWhitening = 0.1F;

  float sigma = 0;  ///< of one pixel
  /// The kernel that turns noise / sigma into white noise of unit variance. Empty if it is white.
  Image whitener{};

  [[nodiscard]] bool white() const { return whitener.size() == 0; }
  /// The sigma of the white noise that scatters as much in sums over many pixels.
  [[nodiscard]] float large_scale_sigma() const {
    return white() ? sigma : sigma / std::max(std::abs(whitener.sum()), kWeakestWhitening);
  }
};

/// What is known of one object.
struct Observation {
  Image pixels;  ///< without the sky
  Image psf;     ///< of unit sum, with its origin at [rows / 2, cols / 2]
  Noise noise;
};

}  // namespace skysharp
