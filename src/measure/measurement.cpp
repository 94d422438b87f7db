#include "measure/measurement.hpp"

/// Declares the function that makes a measurement, and calls it.
#define SKYSHARP_MEASUREMENT(name)    \
  [&] {                               \
    extern Measurement name(Schema&); \
    return name(schema);              \
  }()

namespace skysharp::measure {

std::vector<Measurement> all_measurements(Schema& schema) {
  // clang-format off
  return {
      SKYSHARP_MEASUREMENT(conditions),
      SKYSHARP_MEASUREMENT(flux),
      SKYSHARP_MEASUREMENT(shape),
      SKYSHARP_MEASUREMENT(residual),
      SKYSHARP_MEASUREMENT(psf_shape),
  };
  // clang-format on
}

}  // namespace skysharp::measure
