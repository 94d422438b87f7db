#pragma once

#include <functional>
#include <vector>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// A symmetric filter that acts along the rows and along the columns.
struct Separable {
  std::vector<float> taps;  ///< from the centre outwards
  Index step = 1;           ///< pixels between taps

  /// The B3 spline with holes, which takes plane j of the starlet transform to the next.
  static Separable spline(int plane) { return {{6 / 16.F, 4 / 16.F, 1 / 16.F}, Index{1} << plane}; }
  /// The mean of a square of 2 radius + 1 pixels.
  static Separable box(Index radius) {
    return {std::vector(radius + 1, 1 / static_cast<float>(2 * radius + 1))};
  }

  [[nodiscard]] Index reach() const { return step * (std::ssize(taps) - 1); }

  /// Filters one row, which is periodic. `row_at` gives the row that many below it.
  void apply(const std::function<const float*(Index)>& row_at, Index cols, float* out) const;
  /// Filters a whole periodic image.
  [[nodiscard]] Image apply(const Image& image) const;
};

}  // namespace skysharp::math
