#pragma once

#include "skysharp/core/observation.hpp"
#include "skysharp/core/random.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols);

/// A periodic realisation of that noise. `cols` must be even.
Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise);

}  // namespace skysharp::math
