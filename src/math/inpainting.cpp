#include "math/inpainting.hpp"

#include <cmath>
#include <functional>

#include "math/conjugate_gradients.hpp"
#include "math/fft.hpp"

namespace skysharp::math {
namespace {

/// Conjugate gradients remove the sharp features, which ring, first; what is left after this many
/// steps is smooth.
constexpr int kMostSteps = 40;

template <class Line>
void bridge_line(Line line) {
  const Index size = line.size();
  Index first_known = 0;
  while (first_known < size && !std::isfinite(line[first_known])) ++first_known;
  if (first_known == size) return;
  const auto at = [&](Index i) -> float& { return line[i < size ? i : i - size]; };
  for (Index known = first_known, next = known + 1; next <= first_known + size; ++next) {
    if (!std::isfinite(at(next))) continue;
    for (Index i = known + 1; i < next; ++i) {
      at(i) = std::lerp(at(known), at(next),
                        static_cast<float>(i - known) / static_cast<float>(next - known));
    }
    known = next;
  }
}

}  // namespace

void bridge_gaps(Image& image) {
  for (Index row = 0; row < image.rows(); ++row) {
    if (!all_finite(image.row(row))) bridge_line(image.row(row));
  }
  if (all_finite(image)) return;
  for (Index col = 0; col < image.cols(); ++col) bridge_line(image.col(col));
  if (!all_finite(image)) image.setZero();
}

void inpaint(Image& image, const LoosePixels& loose, const Image& precision, float tolerance) {
  const auto apply = [&](const Image& x) -> Image {
    return loose.mask * inverse_fft(fft(x), precision) + loose.weight * x;
  };
  image += conjugate_gradients(apply, std::identity(), loose.weight * loose.measured - apply(image),
                               kMostSteps, tolerance);
}

}  // namespace skysharp::math
