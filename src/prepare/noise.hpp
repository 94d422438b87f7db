#pragma once

#include "sky/noise.hpp"

namespace skysharp::prepare {

/// Measures the noise where the image shows blank sky. Missing pixels are ignored.
NoiseEstimate estimate_noise(const ImageView& pixels);

/// The median absolute deviation of the finest diagonal Daubechies-3 coefficients: Sureau et al.
/// (2020), section 4.1. Smooth light does not disturb it, but correlated noise escapes it.
float wavelet_sigma(const ImageView& pixels);

}  // namespace skysharp::prepare
