#pragma once

#include "sky/stamp.hpp"

namespace skysharp::prepare {

/// The box around all the significant light in a stamp, and around its centre.
Box find_light(const ImageView& pixels, const Noise& noise);

/// A window that a method can work on, around `light` with a margin. It stays within `limits` as
/// far as its size allows.
Box window_around(const Box& light, Index margin, const Box& limits);

}  // namespace skysharp::prepare
