#include "sky/weights.hpp"

#include "math/inpainting.hpp"

namespace skysharp {
namespace {

/// Times the typical variance. Below it, equal weights lose next to nothing.
constexpr float kLoose = 3;
constexpr float kUnknown = 1e20F;

}  // namespace

Weights::Weights(const Image& pixels, Image declared)
    : variance(std::move(declared)),
      firm(Image::Ones(pixels.rows(), pixels.cols())),
      observed(static_cast<float>(pixels.size())) {
  const bool even = variance.size() == 0;
  if (even) variance = firm;
  remaining = variance;
  if (even && all_finite(pixels)) return;

  const Mask known = pixels.isFinite() && variance.isFinite();
  variance = known.select(variance, kUnknown);
  Image expected = firm;
  if (!even && known.any()) {
    // A pixel's squared SNR is near 1 in any blank sky, however noisy, and large on the object.
    const Image light = known.select(pixels.max(0.F), 0);
    const Image say = known.select(light.square() / variance + 1, 0);
    typical = say.sum() / (say / variance).sum();
    // Shot noise makes the core noisier still, but nothing else tells of the core.
    const float typical_light =
        std::max(say.sum() / (say / (light + 1)).sum(), 3 * std::sqrt(typical));
    expected = typical * (light / typical_light).max(1.F);
  }
  firm = (variance < kLoose * expected).cast<float>();
  all_firm = firm.minCoeff() > 0;
  const Image kept = firm.max(typical / variance).min(1.F);
  remaining = variance * kept.square();
  observed = std::max(kept.sum(), 1.F);
}

Image Weights::bridged(const Image& pixels) const {
  if (all_firm) return pixels;
  Image guess = (firm > 0).select(pixels, kMissing);
  math::bridge_gaps(guess);
  return pixels.isFinite().select(guess + (pixels - guess) * typical / variance, guess);
}

}  // namespace skysharp
