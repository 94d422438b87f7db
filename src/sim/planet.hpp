#pragma once

#include <vector>

#include "core/random.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::sim {

/// A banded, limb-darkened planet with rings, on black sky. Its peak is 975.
Image draw_planet(Random& random, Index size);

/// An obscured telescope behind a deformable mirror, sampled at 2.2 pixels to lambda / D.
class AdaptiveOptics {
 public:
  /// Draws the aberrations that never change.
  explicit AdaptiveOptics(Random& random);

  /// Exposures of a star, each of unit sum, through turbulence that leaves this mean Strehl ratio.
  /// `size` may be up to 256.
  [[nodiscard]] std::vector<Image> expose(Random& random, double strehl, Index frames,
                                          Index size) const;

 private:
  Image pupil_;
  Image residual_spectrum_;
  Image aberration_;  ///< of unit variance
};

}  // namespace skysharp::sim
