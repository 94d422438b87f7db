#pragma once

#include "skysharp/core/observation.hpp"

namespace skysharp::measure {

/// What a model leaves in the data.
struct Residual {
  float peak;      ///< the strongest feature in its own sigmas: one pixel, or the sum of 4 x 4
  bool plausible;  ///< whether both that and the chi-square of the observed pixels could be noise
};

/// Both images are in units of the noise's sigma. A few percent of the model count as noise too,
/// since a bright object has shot noise, and its PSF is never exact.
Residual examine_residual(const Image& data, const Image& model, const Noise& noise);

}  // namespace skysharp::measure
