#pragma once

#include <cstdint>
#include <span>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The median of |x| for a unit Gaussian.
inline constexpr float kMedianDeviation = 0.67448975F;

/// In ascending order, with vector instructions.
void sort(std::span<std::uint64_t> keys);

/// The finite pixels of an image, in order.
class Distribution {
 public:
  explicit Distribution(const ImageView& image);
  /// The value that `fraction` of them lie below; NaN if there are none.
  [[nodiscard]] float quantile(double fraction) const;

 private:
  Eigen::ArrayXf values_;
  Index count_ = 0;
};

inline float quantile(const ImageView& image, double fraction) {
  return Distribution(image).quantile(fraction);
}

inline float median(const ImageView& image) { return quantile(image, 0.5); }

/// The sigma of zero-mean Gaussian noise, from its median absolute deviation.
inline float robust_sigma(const ImageView& image) { return median(image.abs()) / kMedianDeviation; }

}  // namespace skysharp::math
