#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The median of |x| for a unit Gaussian.
inline constexpr float kMedianDeviation = 0.67448975F;

/// The value that `fraction` of the finite pixels lie below; NaN if there are none.
inline float quantile(const ImageView& image, double fraction) {
  std::vector<float> values;
  values.reserve(image.size());
  for (Index row = 0; row < image.rows(); ++row) {
    for (const float value : image.row(row)) {
      if (std::isfinite(value)) values.push_back(value);
    }
  }
  if (values.empty()) return std::numeric_limits<float>::quiet_NaN();
  const auto at =
      values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size()));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

inline float median(const ImageView& image) { return quantile(image, 0.5); }

/// The sigma of zero-mean Gaussian noise, from its median absolute deviation.
inline float robust_sigma(const ImageView& image) { return median(image.abs()) / kMedianDeviation; }

}  // namespace skysharp::math
