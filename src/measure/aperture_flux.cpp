#include "measure/aperture_flux.hpp"

namespace skysharp::measure {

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

  // A pixel that is far noisier than the object's own is better left to the model.
  const Image firm = object.on_result(likelihood.weights().firm);
  const Image variance =
      (firm > 0).select(object.variance(), likelihood.weights().typical / likelihood.noise().level);
  // The restoration carries in the noise of the soft edge too, so weights count unsquared.
  return {
      object.sum + (aperture * firm * object.residual()).sum() * correction,
      std::sqrt((aperture * variance).sum()) * correction * sky.large_scale_sigma() / sky.sigma};
}

}  // namespace skysharp::measure
