// The scatter that the noise gives the measures of a restored object that has a shape.

#pragma once

#include <array>
#include <complex>

#include "measure/restoration.hpp"

namespace skysharp::measure {

/// That of a Tikhonov filter's result, from which a method's follows by its ErrorLaw.
struct LinearError {
  double per_unit;  ///< of the weighted sum that the measure rests on
  double noise;     ///< in that sum
  double loss;      ///< the factor by which the filter weakens it

  [[nodiscard]] double under(const methods::ErrorLaw& law) const;
};

/// Of the logarithm of `adaptive_shape`'s size.
LinearError linear_size_error(const Restoration& object);
/// Of the g1 and g2 that `ksb_shear` found.
std::array<LinearError, 2> linear_shear_errors(const Restoration& object, std::complex<float> g);

}  // namespace skysharp::measure
