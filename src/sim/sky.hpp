#pragma once

#include "core/random.hpp"
#include "math/fft.hpp"

namespace skysharp::sim {

/// What is done to a galaxy as it is drawn: a quarter turn or none, and then a shear along x.
struct Lens {
  bool turned = false;
  double g1 = 0;
};

/// A square, periodic piece of sky of even size, within the pixel grid's band of frequencies.
/// Positions are zero-based pixels.
struct Sky {
  math::Spectrum spectrum;

  /// The same sky as an image on a finer grid.
  static Sky within_band(const Image& fine, Index size);
  /// A point source of unit flux.
  static Sky star(Index size, double row, double col);
  /// A galaxy of unit flux and about that half-light radius: an elliptical, or a disc that may
  /// have a bulge, a bar, arms, clumps and knots. A `regular` one is only a bulge, with or without
  /// a disc.
  static Sky galaxy(Random& random, Index size, double row, double col, double radius,
                    bool regular = false, const Lens& lens = {});

  [[nodiscard]] Image through(const ImageView& psf) const;
  /// What a perfect restoration gives.
  [[nodiscard]] Image through_target() const;
};

}  // namespace skysharp::sim
