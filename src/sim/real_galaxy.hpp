#pragma once

#include "sim/sky.hpp"

namespace skysharp::sim {

/// A galaxy as a sharper telescope saw it. Both images are centred on their middle.
struct RealGalaxy {
  Image pixels;
  Image psf;
  double pixel_size = 1;  ///< in the simulation's pixels

  /// Without its own PSF, and with each offset (row, column) from its centre mapped by
  /// `distortion`. It keeps its flux and its noise.
  [[nodiscard]] Sky deconvolved(const Eigen::Matrix2d& distortion, Index size, double row,
                                double col) const;
  /// The same, turned and slightly sheared at random: Sureau et al. (2020), section 4.1.
  [[nodiscard]] Sky draw(Random& random, Index size, double row, double col) const;
};

}  // namespace skysharp::sim
