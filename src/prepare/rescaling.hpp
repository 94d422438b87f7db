#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// Divides the pixels by a power of two near their typical size, which changes no digit, and
/// returns it. Infinities and SExtractor's -1e30 become missing.
double rescale(Image& pixels);

}  // namespace skysharp::prepare
