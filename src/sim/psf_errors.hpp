// How the PSF that blurred an object differs from the one that a user has.

#pragma once

#include "sim/sky.hpp"

namespace skysharp::sim {

/// Of the true PSF, relative to the given one.
struct PsfError {
  double size = 0;  ///< the share by which it is wider
  double g1 = 0;
  double g2 = 0;
  double wings = 0;  ///< the share of its light that has moved from the core into them
  std::complex<double> coma{};
  /// Whether it passes light beyond the pixels' band, as far as the given one's samples suggest.
  bool undersampled = false;
};

Image blurred(const Sky& sky, const Image& psf, const PsfError& error);

/// As if it had been measured on stars and then cleaned: noisy, and maybe cut short.
Image as_measured(Random& random, const Image& psf);

}  // namespace skysharp::sim
