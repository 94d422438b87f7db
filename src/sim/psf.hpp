#pragma once

#include "core/random.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::sim {

inline constexpr Index kPsfSize = 41;

// Each is of unit sum and includes the pixel response. `fwhm` is that of the core, in pixels; the
// wings and the aberrations vary at random.

/// An obscured, aberrated telescope, with pointing jitter.
Image draw_space_psf(Random& random, double fwhm);
/// Elliptical seeing: a Moffat core and a halo.
Image draw_ground_psf(Random& random, double fwhm);
/// Either kind, with a FWHM that is log-uniform in the range.
Image draw_psf(Random& random, double fwhm_min, double fwhm_max);

}  // namespace skysharp::sim
