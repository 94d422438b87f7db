#pragma once

#include <functional>

#include "sim/sky.hpp"
#include "sky/stamp.hpp"

namespace skysharp::sim {

/// A stamp with a known answer. Its blank sky has a sigma of 1.
struct SimulatedStamp {
  Stamp stamp;
  Image truth;
};

using GalaxySource = std::function<Sky(Random& random, Index size, double row, double col)>;

/// One centred galaxy in white noise: from `source`, or if that is empty a drawn one.
SimulatedStamp draw_galaxy_stamp(Random& random, Index size, const Image& psf, double snr,
                                 const GalaxySource& source = {});

/// Anything that a stamp may hold: mostly one galaxy, but also stars, mergers, crowds, light
/// across the edge and empty sky. It may have shot noise, low counts, resampled pixels, uneven
/// weights, cosmic rays, saturated or missing pixels, and errors in its PSF.
SimulatedStamp draw_varied_stamp(Random& random, Index size, const Image& psf, double snr);

/// A half-light radius, in pixels, that is log-normal about `typical`.
double draw_radius(Random& random, double typical);

}  // namespace skysharp::sim
