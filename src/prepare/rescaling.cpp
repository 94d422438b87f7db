#include "prepare/rescaling.hpp"

#include <cmath>

#include "math/statistics.hpp"

namespace skysharp::prepare {

double rescale(Image& pixels) {
  constexpr float kNotAPixel = 1e29F;
  constexpr Index kSamples = 31;
  // The median of a few pixels, since an outlier would push the noise's square below a float's
  // range.
  Image sizes(1, kSamples);
  for (Index i = 0; i < kSamples; ++i)
    sizes(i) = std::abs(pixels((2 * i + 1) * pixels.size() / (2 * kSamples + 1)));
  const auto usable = [&](const auto& size) { return size > 0 && size < kNotAPixel; };
  float typical = math::median(usable(sizes).select(sizes, kMissing));
  float peak = largest_magnitude(pixels);
  if (peak >= kNotAPixel) {
    pixels = (pixels.abs() < kNotAPixel).select(pixels, kMissing);
    peak = largest_magnitude(pixels);
  }
  // Noise-free data can be tiny almost everywhere.
  typical = std::isfinite(typical) ? std::max(typical, peak * 1e-12F) : peak;
  if (!std::isnormal(typical)) return 1;
  const float unit = std::ldexp(1.F, std::ilogb(typical));
  pixels *= 1 / unit;
  return unit;
}

}  // namespace skysharp::prepare
