#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// The smooth sky under an image: the level of the blank sky in each cell of about `cell` pixels,
/// median-filtered against large objects and interpolated. Missing pixels are ignored.
Image estimate_background(const ImageView& pixels, Index cell);

}  // namespace skysharp::prepare
