#pragma once

#include "core/random.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols);

}  // namespace skysharp::math
