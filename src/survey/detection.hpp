#pragma once

#include "catalog.hpp"
#include "exposure.hpp"

namespace skysharp::survey {

/// Finds objects with the SEP library, tile by tile, and numbers them from 1. `threshold` is in
/// sigmas of a pixel. Throws InputError in a build without SEP.
Catalog detect(const Exposure& exposure, double threshold);

}  // namespace skysharp::survey
