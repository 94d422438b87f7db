#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::measure {

struct Flux {
  float value;
  float error;  ///< for white noise
};

/// The total flux, from the data in a soft aperture that covers the reconvolved restoration. The
/// restoration, whose sum is `restored_flux`, accounts only for the light that the aperture misses
/// and for missing pixels, so neither a network's prior nor an error in the PSF's width biases the
/// result much. All are in units of the noise's sigma.
Flux aperture_flux(const ImageView& data, const ImageView& reconvolved, float restored_flux);

}  // namespace skysharp::measure
