#pragma once

#include <optional>

#include "measure/moments.hpp"
#include "methods/calibration.hpp"
#include "sky/cutout.hpp"
#include "sky/likelihood.hpp"
#include "sky/scene.hpp"

namespace skysharp::measure {

/// One restored source, with all that a measurement may know of it. Nothing changes it, so the
/// order of the measurements does not matter.
struct Restoration {
  const Source& source;
  Eigen::Matrix2d jacobian;  ///< see Mapping
  const Cutout& cutout;
  const Likelihood& likelihood;
  Fit fit;
  /// The result, placed in the field's pixels, and in units of the likelihood's sigma.
  Patch restored;
  /// Its sum, before a wider target spreads light beyond its box.
  float sum;
  double target_sigma;
  methods::Calibration calibration;
  bool band_limited = false;  ///< see Method
  int iterations = 0;
  Image gain{};  ///< see math::Solution

  // Several measurements need these two. Each is empty if there is no clear peak.
  std::optional<Shape> shape = find_shape();  ///< in the pixels of `restored`
  std::optional<Shape> psf_shape =
      adaptive_shape(cutout.stamp.psf, Aperture::central(cutout.stamp.psf));

  /// What turns the units of `restored` into the image's.
  [[nodiscard]] double unit() const { return likelihood.sigma() * cutout.unit; }
  /// The data, and the result seen through the PSF, on the pixels and in the units of `restored`.
  [[nodiscard]] Image data() const;
  [[nodiscard]] ImageView reconvolved() const;
  /// Their difference, which is 0 where a pixel is missing, and the variance of its noise.
  [[nodiscard]] Image residual() const;
  [[nodiscard]] ImageView variance() const;
  /// The same pixels of an image that covers the likelihood's grid.
  [[nodiscard]] ImageView on_result(const Image& image) const;
  /// FITS's (x, y); NaN without a shape.
  [[nodiscard]] Eigen::Vector2d centroid() const;

  [[nodiscard]] std::optional<Shape> find_shape() const;
};

}  // namespace skysharp::measure
