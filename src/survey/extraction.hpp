#pragma once

#include <span>

#include "exposure.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::survey {

/// Cuts one object out of a tile, alone, with its local noise. `catalogued` holds the (x, y) of
/// the tile's objects, in ascending order of y.
Cutout extract(const Tile& tile, const Entry& entry, std::span<const Eigen::Vector2d> catalogued,
               Image psf, bool for_shear);

}  // namespace skysharp::survey
