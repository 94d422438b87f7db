// A stamp that comes ready-cut.

#pragma once

#include "skysharp/survey/field.hpp"

namespace skysharp::survey {

/// The object at the central pixel of the stamp in this row of a cube.
Entry stamp_entry(std::int64_t row, const Box& stamp);

/// Measures the stamp's noise, and finds its light.
Cutout prepare_stamp(Image pixels, Image psf, bool estimate_sky);

}  // namespace skysharp::survey
