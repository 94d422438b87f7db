#include "math/separable.hpp"

#include "core/vectorised.hpp"

namespace skysharp::math {
namespace {

SKYSHARP_VECTORISED void add_taps(const float* start, float start_weight, const float* before,
                                  const float* after, float weight, float* out, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i)
    out[i] = start_weight * start[i] + weight * (before[i] + after[i]);
}

}  // namespace

void Separable::apply(const std::function<const float*(Index)>& row_at, Index cols,
                      float* out) const {
  const auto pass = [&](const auto& at, float* sum) {
    for (Index k = 1; k < std::ssize(taps); ++k) {
      add_taps(k == 1 ? at(0) : sum, k == 1 ? taps[0] : 1, at(-k * step), at(k * step), taps[k],
               sum, cols);
    }
  };
  const Index margin = reach();
  thread_local std::vector<float> padded;
  padded.resize(cols + 2 * margin);
  float* const line = padded.data() + margin;
  pass(row_at, line);
  for (Index i = 0; i < margin; ++i) {  // Outwards, so that the reach may exceed the row.
    line[-1 - i] = line[cols - 1 - i];
    line[cols + i] = line[i];
  }
  pass([&](Index offset) -> const float* { return line + offset; }, out);
}

Image Separable::apply(const Image& image) const {
  Image result(image.rows(), image.cols());
  for (Index row = 0; row < image.rows(); ++row) {
    apply([&](Index offset) { return &image(modulo(row + offset, image.rows()), 0); }, image.cols(),
          &result(row, 0));
  }
  return result;
}

}  // namespace skysharp::math
