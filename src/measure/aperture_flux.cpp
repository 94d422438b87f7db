#include "measure/aperture_flux.hpp"

namespace skysharp::measure {

Flux aperture_flux(const ImageView& data, const ImageView& reconvolved, float restored_flux) {
  /// The surface brightness at which the aperture has half its weight.
  constexpr float kEdge = 0.01F;
  /// Bounds the correction for an object that is lost in the noise.
  constexpr float kLeastEnclosed = 0.8F;
  const Image aperture = reconvolved.abs() / (reconvolved.abs() + kEdge);
  Image residual = data - reconvolved;
  if (!all_finite(residual)) residual = residual.isFinite().select(residual, 0);
  const float enclosed = restored_flux > 0 ? (aperture * reconvolved).sum() / restored_flux : 1;
  const float correction = 1 / std::clamp(enclosed, kLeastEnclosed, 1.F);
  // The restoration carries in the noise of the soft edge too, so weights count unsquared.
  return {restored_flux + (aperture * residual).sum() * correction,
          std::sqrt(aperture.sum()) * correction};
}

}  // namespace skysharp::measure
