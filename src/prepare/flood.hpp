#pragma once

#include "prepare/segmentation.hpp"

namespace skysharp::prepare {

/// The index of the pixel that is nearest to a point.
Index pixel_at(const Image& image, Point point);

/// Sets the labels from the smoothed image, and adds the centres of the objects that it finds.
void flood(Segments& segments);

}  // namespace skysharp::prepare
