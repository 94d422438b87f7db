#pragma once

#include <span>

#include "sky/cutout.hpp"
#include "sky/scene.hpp"

namespace skysharp::prepare {

/// Cuts one source out of a tile, alone, with its local noise. `catalogued` are the tile's objects,
/// in ascending order of y.
Cutout extract(const Observation& tile, const Source& source,
               std::span<const Eigen::Vector2d> catalogued, bool for_shear);

}  // namespace skysharp::prepare
