#pragma once

#include <string>

#include "sky/scene.hpp"

namespace skysharp::prepare {

/// Finds the objects of a prepared tile with the SEP library. `threshold` is in sigmas of a pixel,
/// and rises where correlated noise would pass it more often than white noise does. Throws an
/// InputError about `name` if that fails, and in a build without SEP.
Positions detect(const Observation& tile, double threshold, const std::string& name);

}  // namespace skysharp::prepare
