#include "measure/aperture_flux.hpp"
#include "measure/measurement.hpp"

namespace skysharp::measure {

Measurement flux(Schema& schema) {
  const auto total = schema.add<float>(
      "flux", "image unit", "Total flux: the data in an aperture, corrected by the restoration");
  const auto error =
      schema.add<float>("flux_error", "image unit", "The scatter that the noise gives flux");
  const auto restored =
      schema.add<float>("restored_flux", "image unit", "The sum of the whole restored object");
  return [=](const Restoration& object, Record row) -> Flags {
    const Flux found = aperture_flux(object);
    row.set(total, object.unit() * found.value);
    row.set(error, object.unit() * found.error);
    row.set(restored, object.sum * object.unit());
    return 0;
  };
}

}  // namespace skysharp::measure
