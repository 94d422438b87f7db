#include "skysharp/math/inpainting.hpp"

#include <cmath>
#include <utility>

#include "skysharp/math/fft.hpp"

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

void inpaint(Image& image, const Image& missing, const Image& precision, float tolerance) {
  const auto apply = [&](const Image& x) -> Image {
    return missing * inverse_fft(fft(x), precision);
  };
  Image residual = -apply(image);
  Image direction = residual;
  float squared = residual.square().sum();
  for (int step = 0; step < kMostSteps && residual.abs().maxCoeff() > tolerance; ++step) {
    const Image applied = apply(direction);
    const float curvature = (direction * applied).sum();
    if (!(curvature > 0)) break;
    image += squared / curvature * direction;
    residual -= squared / curvature * applied;
    const float previous = std::exchange(squared, residual.square().sum());
    direction = residual + squared / previous * direction;
  }
}

}  // namespace skysharp::math
