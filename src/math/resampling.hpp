#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// Samples at steps of one pixel, by Lanczos-3, an image whose own pixels are `step` of those wide.
/// Pixel [rows / 2, cols / 2] stays the origin.
Image resample_lanczos(const Image& image, double step);

/// Samples an image, by cubic splines, on a square grid. `to_source` maps an offset from the grid's
/// central pixel to one from the image's middle.
Image resample_cubic(const Image& image, const Eigen::Matrix2d& to_source, Index size);

}  // namespace skysharp::math
