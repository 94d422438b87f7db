#pragma once

#include <cmath>

#include "core/random.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp {

/// The noise of blank sky, which is stationary and Gaussian, and what light is known to add to it.
struct Noise {
  /// A floor on the whitener's transfer function, whose small values are poorly measured.
  static constexpr float kWeakestWhitening = 0.1F;

  float sigma = 0;  ///< of one pixel
  /// The kernel that turns noise / sigma into white noise of unit variance. Empty if it is white.
  Image whitener{};
  /// The variance that a unit of light adds to a sum over many pixels, as far as a gain tells it.
  float shot = 0;
  /// Its covariances with the nearest pixels, summed, over its variance. For noise that was
  /// averaged over a few pixels, that is more exact than what the whitener implies.
  float least_summed_correlation = 0;

  [[nodiscard]] bool white() const { return whitener.size() == 0; }
  /// The power spectrum of noise / sigma, for an image of that size.
  [[nodiscard]] Image colour(Index rows, Index cols) const;
  /// The sigma of the white noise that scatters as much in sums over many pixels.
  [[nodiscard]] float large_scale_sigma() const {
    if (white()) return sigma;
    return sigma * std::max(1 / std::max(std::abs(whitener.sum()), kWeakestWhitening),
                            std::sqrt(least_summed_correlation));
  }
};

/// What the blank sky of an image shows.
struct NoiseEstimate {
  Noise noise;  ///< of sigma 0 if the pixels are constant
  /// The level of the blank sky, or NaN if there is too little. The noise is then taken to be
  /// white, and comes from the finest wavelets.
  float sky = 0;
  double blank_share = 0;  ///< of the image
};

/// Gives white noise of unit variance that noise's level and correlations, as if periodic.
Image coloured(const Image& white, const Noise& noise);

/// A periodic realisation of that noise. `cols` must be even.
Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise);

}  // namespace skysharp
