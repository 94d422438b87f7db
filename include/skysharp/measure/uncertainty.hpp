#pragma once

#include <complex>

#include "skysharp/math/fft.hpp"
#include "skysharp/measure/shape.hpp"

namespace skysharp::measure {

/// A linear restoration of data with white noise of unit variance, for each mode.
struct LinearResponse {
  const math::Frequencies& frequencies;
  Image transfer;     ///< the share of the sky that it keeps, the target PSF aside
  Image noise_power;  ///< in its result
};

/// How a method's scatter follows from a linear restoration's. A method with a prior makes up for
/// what the filter loses, which scales the noise up with the signal; and where the data say little
/// it falls back on that prior, so its scatter levels off.
struct Calibration {
  double scale;
  double recovery;  ///< the power of the filter's loss that is made up
  double ceiling;   ///< of the scatter in g, or in the size's logarithm
};

/// The scatter of `adaptive_shape`'s size. The restoration is in units of the data's noise.
double size_error(const ImageView& restored, const Shape& shape, const LinearResponse& response,
                  const Calibration& calibration);

/// The scatter of the g1 and g2 that `ksb_shear` found.
Eigen::Array2d shear_error(const ImageView& restored, const Shape& shape, std::complex<double> g,
                           const LinearResponse& response, const Calibration& calibration);

}  // namespace skysharp::measure
