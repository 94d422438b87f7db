#pragma once

#include "measure/restoration.hpp"

namespace skysharp::measure {

/// In units of the likelihood's sigma.
struct Flux {
  float value;
  float error;
};

/// How far each of a result's pixels informs a measure. A lone noisy pixel gives way to what its
/// neighbours predict. In a noisy region nothing can stand in for it.
struct PixelTrust {
  explicit PixelTrust(const Restoration& object);

  Image share;     ///< of the pixel's residual that counts
  Image variance;  ///< that the pixel then brings
};

/// The total flux, from the data in a soft aperture that covers the reconvolved restoration. The
/// restoration accounts only for the light that the aperture misses and for pixels of little or no
/// weight, so neither a network's prior nor an error in the PSF's width biases the result much.
Flux aperture_flux(const Restoration& object);

}  // namespace skysharp::measure
