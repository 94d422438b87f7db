#pragma once

#include "core/random.hpp"
#include "prepare/segmentation.hpp"

namespace skysharp::prepare {

struct Isolated {
  Image pixels;
  Image share{};  ///< of each pixel, that was kept; empty if there are no neighbours
  /// The fraction of the light on the target, weighted by its profile, that was its neighbours'.
  double neighbour_light = 0;
};

/// A window of the image as it would be with the target alone. Each pixel keeps the target's
/// share of its light, and fresh noise makes up for the noise that left with the rest. Where
/// objects overlap, the shares come from their light on the far side of their centres.
Isolated isolate(const ImageView& pixels, const Noise& noise, const Segments& segments,
                 const Box& window, Random& random);

}  // namespace skysharp::prepare
