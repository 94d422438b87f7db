#pragma once

#include "extended/grid.hpp"

namespace skysharp::extended {

/// The L2-L1 penalty of Eq. 8, mu delta^2 sum phi(|gradient| / delta). The gradient is that of
/// each square of four pixels, so the penalty favours no direction until it is steered.
class EdgePrior {
 public:
  EdgePrior(const Grid& grid, float weight, float threshold)
      : mu(weight), delta(threshold), grid_(grid) {}

  /// From now on, penalises change along the bands and edges of `guide` more than change across
  /// them. Gradients below `noise` say nothing of a direction.
  void steer(const Image& guide, float noise);
  /// Undoes `steer`.
  void release() { steered_ = false; }

  void add_gradient(const Image& object, Image& gradient) const;
  /// Adds a diagonal bound on the penalty's curvature.
  void add_curvature(Image& bound) const;

  float mu;
  float delta;

 private:
  const Grid& grid_;
  bool steered_ = false;
  /// The metric in which the gradient of the square below and right of each pixel is measured.
  Image xx_, xy_, yy_;
};

}  // namespace skysharp::extended
