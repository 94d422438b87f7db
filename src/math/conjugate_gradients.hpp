#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// Approaches the solution of A x = `residual`, from 0, by preconditioned conjugate gradients.
/// It stops early once no pixel of the residual exceeds `tolerance`.
template <class Apply, class Precondition>
Image conjugate_gradients(const Apply& apply, const Precondition& precondition, Image residual,
                          int steps, float tolerance = 0) {
  const auto dot = [](const Image& a, const Image& b) {
    return (a * b).rowwise().sum().cast<double>().sum();
  };
  Image solution = Image::Zero(residual.rows(), residual.cols());
  Image direction = solution;
  double previous = 1;
  for (int step = 0; step < steps && residual.abs().maxCoeff() > tolerance; ++step) {
    const Image& eased = precondition(residual);
    const double size = dot(residual, eased);
    if (step > 0 && size < 1e-8 * previous) break;  // What is left is rounding.
    direction = eased + static_cast<float>(size / previous) * direction;
    const Image applied = apply(direction);
    const double curvature = dot(direction, applied);
    if (!(curvature > 0 && size > 0)) break;
    solution += static_cast<float>(size / curvature) * direction;
    residual -= static_cast<float>(size / curvature) * applied;
    previous = size;
  }
  return solution;
}

}  // namespace skysharp::math
