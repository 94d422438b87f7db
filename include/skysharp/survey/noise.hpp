#pragma once

#include "skysharp/core/observation.hpp"

namespace skysharp::survey {

/// Light is looked for in the means of square blocks of this many pixels a side.
inline constexpr Index kBlock = 4;

/// The means of the whole blocks; NaN where most of one is missing.
Image block_means(const ImageView& pixels);

struct NoiseEstimate {
  Noise noise;  ///< of sigma 0 if the pixels are constant
  /// The scatter of pixels about their block's mean. It is sigma for white noise, and for any
  /// other it is in proportion to sigma.
  float roughness = 0;
  /// The level of the blank sky, or NaN if there is too little. The noise is then taken to be
  /// white, and comes from `wavelet_sigma`.
  float sky = 0;
  double blank_share = 0;  ///< of the image
};

/// Measures the noise where the image shows blank sky. Missing pixels are ignored.
NoiseEstimate estimate_noise(const ImageView& pixels, bool look_for_correlation = true);

/// The median absolute deviation of the finest diagonal Daubechies-3 coefficients: Sureau et al.
/// (2020), section 4.1. Smooth light does not disturb it, but correlated noise escapes it.
float wavelet_sigma(const ImageView& pixels);

}  // namespace skysharp::survey
