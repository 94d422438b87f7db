#pragma once

#include "sky/cutout.hpp"
#include "sky/scene.hpp"

namespace skysharp::prepare {

/// The pixels of one of the scene's sources, with their PSF and their noise, or else flags that say
/// why there are none.
Cutout cut_out(const Scene& scene, const Source& source, bool for_shear = false);

}  // namespace skysharp::prepare
