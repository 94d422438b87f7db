#pragma once

#include <cmath>
#include <numbers>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// Weighs a sample by its distance from the point that is wanted.
using Kernel = double (*)(double offset);
inline constexpr int kKernelReach = 6;

template <int kLobes = kKernelReach>
double lanczos(double offset) {
  const double phase = std::numbers::pi * offset;
  if (std::abs(offset) >= kLobes) return 0;
  return phase == 0 ? 1 : kLobes * std::sin(phase) * std::sin(phase / kLobes) / (phase * phase);
}

/// Row i interpolates so many samples at the position first + i step, counted in samples.
Eigen::MatrixXf interpolation_matrix(Index positions, double first, double step, Index samples,
                                     Kernel kernel);

/// Samples at steps of one pixel, an image whose own pixels are `step` of those wide: by Lanczos-3,
/// as GalSim does, or for a mere shift by Lanczos-6, which keeps more of a narrow core. Its point
/// `origin` (row, column) becomes pixel [rows / 2, cols / 2] of the result.
Image resample_lanczos(const Image& image, double step, const Eigen::Vector2d& origin);

/// Samples an image, by cubic splines, on a square grid. `to_source` maps an offset from the grid's
/// central pixel to one from the image's middle.
Image resample_cubic(const Image& image, const Eigen::Matrix2d& to_source, Index size);

}  // namespace skysharp::math
