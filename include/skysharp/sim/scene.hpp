#pragma once

#include "skysharp/core/observation.hpp"
#include "skysharp/core/random.hpp"

namespace skysharp::sim {

/// A stamp with a known answer. Its noise has a sigma of 1.
struct Scene {
  Observation observation;
  Image truth;
};

/// One centred galaxy in white noise.
Scene draw_galaxy_scene(Random& random, Index size, const Image& psf, double snr);

/// Anything that a stamp may hold: mostly one galaxy, but also stars, mergers, crowds, light
/// across the edge, empty sky, correlated noise, and missing pixels.
Scene draw_varied_scene(Random& random, Index size, const Image& psf, double snr);

/// A half-light radius, in pixels, that is log-normal about `typical`.
double draw_radius(Random& random, double typical);

}  // namespace skysharp::sim
