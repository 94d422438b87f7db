#pragma once

#include "skysharp/core/observation.hpp"
#include "skysharp/core/random.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols);

/// Gives white noise of unit variance that noise's level and correlations, as if periodic.
Image coloured(const Image& white, const Noise& noise);

/// A periodic realisation of that noise. `cols` must be even.
Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise);

}  // namespace skysharp::math
