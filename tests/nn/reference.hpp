#pragma once

#include <span>
#include <vector>

#include "nn/engine.hpp"

namespace skysharp::nn {

/// Runs a network in plain scalar loops and double precision, straight from each layer's
/// definition: no fusion, no Winograd, and each up-convolution on the enlarged image.
std::vector<double> reference_forward(const Architecture& network,
                                      const std::vector<double>& parameters,
                                      std::span<const float> input, Extent extent, Mode mode);

}  // namespace skysharp::nn
