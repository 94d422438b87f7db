#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The transfer function of one plane of the undecimated B3-spline wavelet transform, at these
/// frequencies in cycles per pixel. Plane 0 is the finest.
Image starlet_plane(const Eigen::ArrayXf& down, const Eigen::ArrayXf& across, int plane);

/// What is left after that many planes. Together they sum to 1.
Image starlet_remainder(const Eigen::ArrayXf& down, const Eigen::ArrayXf& across, int planes);

}  // namespace skysharp::math
