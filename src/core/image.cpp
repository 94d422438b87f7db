#include "skysharp/core/image.hpp"

#include "core/vectorised.hpp"

namespace skysharp {
namespace {

SKYSHARP_VECTORISED bool finite_run(const float* pixels, Index count) {
  float zero = 0;
#pragma omp simd reduction(+ : zero)
  for (Index i = 0; i < count; ++i) zero += pixels[i] * 0;
  return zero == 0;
}

SKYSHARP_VECTORISED float largest_in_run(const float* pixels, Index count) {
  float largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index i = 0; i < count; ++i) largest = larger(std::abs(pixels[i]), largest);
  return largest;
}

}  // namespace

bool all_finite(const ImageView& image) {
  if (image.outerStride() == image.cols()) return finite_run(image.data(), image.size());
  return (image * 0.F).sum() == 0.F;
}

float largest_magnitude(const Image& image) { return largest_in_run(image.data(), image.size()); }

std::pair<Index, Index> peak_of(const ImageView& image) {
  std::pair<Index, Index> peak;
  image.rowwise().maxCoeff().maxCoeff(&peak.first);
  image.row(peak.first).maxCoeff(&peak.second);
  return peak;
}

}  // namespace skysharp
