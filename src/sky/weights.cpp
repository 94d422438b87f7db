#include "sky/weights.hpp"

#include "math/inpainting.hpp"
#include "math/separable.hpp"

namespace skysharp {
namespace {

/// Times the typical variance. Below it, equal weights lose next to nothing.
constexpr float kLoose = 3;
/// In sigmas.
constexpr float kBeyondDoubt = 5;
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
    // Unless it is beyond doubt, a pixel's light is averaged with its neighbours', so that its own
    // noise does not decide whether it counts.
    const math::Separable blur{{0.5F, 0.25F}};
    const Image weight = variance.inverse();
    const Image light =
        (blur.apply(known.select(pixels * weight, 0)) / blur.apply(weight))
            .max((known && pixels * weight.sqrt() > kBeyondDoubt).select(pixels, 0));
    // The squared SNR is small in any blank sky, however noisy, and large on the object.
    const Image say = known.select(light.square() * weight + 1, 0);
    typical = say.sum() / (say * weight).sum();
    // Shot noise makes the core noisier still, but nothing else tells of the core.
    const float per_light = (say * light).sum() / ((say * (say - 1)).sum() + 1);
    expected = typical + std::min(per_light, std::sqrt(typical)) * light;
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
  // A bridge across a wide, noisy region would carry the object's light into it.
  const math::Separable blur = math::Separable::box(2);
  const Image weight = pixels.isFinite().select(typical / variance, 0);
  const Image loose_mean =
      blur.apply(pixels.isFinite().select(pixels * weight, 0)) / (blur.apply(weight) + 1e-6F);
  return (firm > 0 || weight == 0 || blur.apply(firm) > 0.5F).select(guess, loose_mean);
}

}  // namespace skysharp
