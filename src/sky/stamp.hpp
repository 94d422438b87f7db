#pragma once

#include "sky/noise.hpp"
#include "sky/target.hpp"

namespace skysharp {

/// A window's sides are multiples of this, which suits both the transforms and the networks.
inline constexpr Index kWindowGranularity = 8;

/// A piece of an observation that is small enough to have one PSF and one correlation of noise.
struct Stamp {
  Image pixels;  ///< without the sky
  Image psf;     ///< of unit sum, with its origin at [rows / 2, cols / 2]
  Noise noise;
  /// Of each pixel, over the square of the noise's sigma, as far as a map tells it. Empty
  /// if that is 1 everywhere.
  Image variance{};
};

}  // namespace skysharp
