#pragma once

#include "core/random.hpp"
#include "math/fft.hpp"

namespace skysharp::sim {

/// What is done to a galaxy as it is drawn: a quarter turn or none, and then a shear along x.
struct Lens {
  bool turned = false;
  double g1 = 0;
};

/// The part of a fine image's transform that lies in the band of a square grid of that size.
math::Spectrum within_band(const Image& fine, Index size);

/// A square, periodic piece of sky of even size. Positions are zero-based pixels.
struct Sky {
  math::Spectrum spectrum;  ///< within the pixel grid's band of frequencies
  Image through_target;     ///< what a perfect restoration gives

  /// One that has nothing beyond the band.
  static Sky band_limited(math::Spectrum spectrum);
  /// A point source of unit flux.
  static Sky star(Index size, double row, double col);
  /// A Gaussian of unit flux and that half-light radius, with a random ellipticity.
  static Sky gaussian(Random& random, Index size, double row, double col, double radius);
  /// A galaxy of unit flux and about that half-light radius: an elliptical, or a disc that may
  /// have a bulge, a bar, arms, clumps and knots. A `regular` one is only a bulge, with or without
  /// a disc.
  static Sky galaxy(Random& random, Index size, double row, double col, double radius,
                    bool regular = false, const Lens& lens = {});

  [[nodiscard]] Image through(const ImageView& psf) const;
  void add(float flux, const Sky& other);
};

}  // namespace skysharp::sim
