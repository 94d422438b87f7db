#include "measure/aperture_flux.hpp"

#include "math/separable.hpp"

namespace skysharp::measure {

PixelTrust::PixelTrust(const Restoration& object)
    : share(object.on_result(object.likelihood.weights().firm)), variance(object.variance()) {
  /// Times the variance of the pixels around it, and times the typical one.
  constexpr float kLone = 3;
  constexpr float kMostVariance = 1000;
  if (object.likelihood.weights().all_firm) return;
  const float typical = object.likelihood.weights().typical / object.likelihood.noise().level;
  const Image around = math::Separable::box(2)
                           .apply(Image(variance.inverse()))
                           .inverse()
                           .min(kMostVariance * typical);
  share = share.max((variance < kLone * around).cast<float>());
  variance = (share > 0).select(variance, around);
}

Flux aperture_flux(const Restoration& object) {
  /// The surface brightness, in sigmas of the sky, at which the aperture has half its weight.
  constexpr float kEdge = 0.01F;
  /// Bounds the correction for an object that is lost in the noise.
  constexpr float kLeastEnclosed = 0.8F;
  const Likelihood& likelihood = object.likelihood;
  const Noise& sky = likelihood.stamp().noise;
  const ImageView model = object.reconvolved();
  const Image aperture = model.abs() / (model.abs() + kEdge * sky.sigma / likelihood.sigma());
  const float enclosed = object.sum > 0 ? (aperture * model).sum() / object.sum : 1;
  const float correction = 1 / std::clamp(enclosed, kLeastEnclosed, 1.F);

  const auto [share, variance] = PixelTrust(object);
  // The restoration carries in the noise of the soft edge too, so weights count unsquared.
  return {
      object.sum + (aperture * share * object.residual()).sum() * correction,
      std::sqrt((aperture * variance).sum()) * correction * sky.large_scale_sigma() / sky.sigma};
}

}  // namespace skysharp::measure
