#pragma once

#include <cstdint>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// How to choose lambda from the data: Sureau et al. (2020), section 3.5.
enum class LambdaRule : std::uint8_t {
  sure,     ///< the least unbiased estimate of the prediction risk
  gcv,      ///< generalised cross-validation
  l_curve,  ///< the corner of the solution's log norm against the residual's
  morozov,  ///< the residual has the noise's norm
  bayes,    ///< the greatest evidence, with Jeffreys' priors on the noise's and the sky's variance
};

/// Lambda for the filter ratio / (ratio + lambda). Each Fourier mode has its `power`, in units of
/// the noise's, and its `ratio` |H|^2 / L, and counts `weight` times. For SURE, a `caution` above 1
/// multiplies the cost of each degree of freedom, which guards against an underestimated noise.
float choose_lambda(LambdaRule rule, const Image& power, const Image& ratio, const Image& weight,
                    float caution = 1);

}  // namespace skysharp::math
