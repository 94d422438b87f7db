#pragma once

#include <complex>
#include <optional>

#include "skysharp/core/image.hpp"

namespace skysharp::measure {

/// A round Gaussian, with its centre in the image's own zero-based pixels.
struct Aperture {
  double row = 0;
  double col = 0;
  double sigma = 2;
  /// Whether the image holds samples of light that is finer than its pixels, as the target is.
  bool undersampled = false;

  /// On pixel [rows / 2, cols / 2].
  static Aperture central(const ImageView& image) {
    const Box centre = Box::of(image).resized(1, 1);
    return {static_cast<double>(centre.top), static_cast<double>(centre.left)};
  }

  static Aperture on_peak(const ImageView& image) {
    const auto [row, col] = peak_of(image);
    return {static_cast<double>(row), static_cast<double>(col)};
  }
};

struct Shape {
  Aperture aperture;  ///< centred on the object, and matched to it unless that is too small
  double size = 0;    ///< the sigma of the Gaussian that has the same weighted moments
};

/// Adapts a round Gaussian weight to the light around `start`. Empty if there is none, or if the
/// weight runs off the image.
std::optional<Shape> adaptive_shape(const ImageView& image, Aperture start);

/// The sums of image x weight x 1, r^2 and r^4.
struct RadialMoments {
  double flux, r2, r4;
};
RadialMoments radial_moments(const ImageView& image, const Aperture& aperture);

/// The weighted mean of xx - yy + 2 i xy over the weight's variance, with no correction for a PSF
/// or for the weight. Its modulus is limited to 1. The weighted flux must be positive.
std::complex<double> weighted_ellipticity(const ImageView& image, const Aperture& aperture);

/// The reduced shear g1 + i g2 by Kaiser, Squires and Broadhurst (1995), with the full
/// polarisability tensor, of an object seen through a round Gaussian PSF. Empty if the object is
/// unresolved or the estimate reaches 1.
std::optional<std::complex<double>> ksb_shear(const ImageView& image, const Aperture& aperture,
                                              double psf_sigma);

/// The shear of the same ellipse after a linear map of (x, y), which may be a reflection.
std::complex<double> transformed_shear(std::complex<double> g, const Eigen::Matrix2d& map);

}  // namespace skysharp::measure
