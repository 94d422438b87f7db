#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The lambda for which the filter ratio / (ratio + lambda) minimises Stein's unbiased estimate of
/// the prediction risk. Each Fourier mode has its `power`, in units of the noise's, and its
/// `ratio` |H|^2 / L, and counts `multiplicity` times. A `caution` above 1 multiplies the cost of
/// each degree of freedom, which guards against an underestimated noise.
float sure_lambda(const Image& power, const Image& ratio, const Image& multiplicity, float caution);

}  // namespace skysharp::math
