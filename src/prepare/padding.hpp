#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// Makes long runs of one value missing: the zeros around a reprojected image, or a column that
/// was overwritten. An image without noise, or with few counts, has such runs by right, and is
/// left as it is.
void discard_padding(Image& pixels);

}  // namespace skysharp::prepare
