#pragma once

#include "sky/noise.hpp"
#include "sky/target.hpp"

namespace skysharp {

/// A window's sides are multiples of this, which suits both the transforms and the networks.
inline constexpr Index kWindowGranularity = 8;

/// A piece of an observation that is small enough to have one PSF and one noise.
struct Stamp {
  Image pixels;  ///< without the sky
  Image psf;     ///< of unit sum, with its origin at [rows / 2, cols / 2]
  Noise noise;
};

}  // namespace skysharp
