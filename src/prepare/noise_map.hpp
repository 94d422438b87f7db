#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// For an image without weights and without its sky: the sigma of the blank sky around each pixel,
/// over that of the image's median part. Empty if it is the same everywhere.
Image measure_relative_sigma(const ImageView& pixels);

}  // namespace skysharp::prepare
