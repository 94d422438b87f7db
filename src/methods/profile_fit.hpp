#pragma once

#include "sky/likelihood.hpp"

namespace skysharp::methods {

struct Profile {
  math::Spectrum spectrum;
  Eigen::Vector2d centre;  ///< (row, column) in the likelihood's grid
  float point_share;       ///< of its flux

  // Through the target, it is the sum of these two. The narrow parts reach beyond the pixels' band,
  // and would ring if they were drawn from their transform.
  Image narrow;         ///< on the grid, through the target
  math::Spectrum wide;  ///< before it
};

/// The smooth, elliptical, centrally peaked source near pixel (row, col) of the
/// window that best explains the data: a point and six concentric Gaussians of one shape, none of
/// negative flux. Unlike a linear filter, it reaches beyond the frequencies that the PSF passes.
Profile fit_profile(const Likelihood& likelihood, Index row, Index col);

}  // namespace skysharp::methods
