#include "measurements.hpp"

#include <cmath>

#include <Eigen/LU>

#include "skysharp/measure/flux.hpp"
#include "skysharp/measure/residual.hpp"
#include "skysharp/measure/stellar_locus.hpp"

namespace skysharp::pipeline {
std::optional<measure::Shape> measure_object(const Patch& restored, const survey::Entry& entry,
                                             bool may_be_anywhere, Row& row) {
  /// The middle of a stamp is empty if it is this much fainter than the peak.
  constexpr float kEmptyCentre = 0.05F;
  const auto first_x = static_cast<double>(restored.box.left + 1);
  const auto first_y = static_cast<double>(restored.box.top + 1);
  const Image& pixels = restored.pixels;
  measure::Aperture start{entry.y - first_y, entry.x - first_x};
  if (may_be_anywhere) {
    const Box centre = Box::around(std::lround(start.row), std::lround(start.col), 5, 5);
    if (cut(pixels, centre).maxCoeff() < kEmptyCentre * pixels.maxCoeff())
      start = measure::Aperture::on_peak(pixels);
  }
  const auto shape = measure::adaptive_shape(pixels, start);
  if (!shape) {
    row.flags |= bit(Flag::no_centroid);
    return shape;
  }
  row.centroid_x = shape->aperture.col + first_x;
  row.centroid_y = shape->aperture.row + first_y;
  row.size = static_cast<float>(shape->size);
  row.sky_size =
      static_cast<float>(shape->size * std::sqrt(std::abs(entry.jacobian.determinant())));

  return shape;
}

void measure_ellipticity(const Image& restored, const measure::Shape& shape,
                         const survey::Entry& entry, double target_sigma, Row& row) {
  /// In errors of the size. Nearer to the target's size, an ellipticity is a ratio of two noises.
  constexpr double kLeastResolved = 2;
  const bool resolved = shape.size > target_sigma + kLeastResolved * row.size_error;
  const auto g =
      resolved ? measure::ksb_shear(restored, shape.aperture, target_sigma) : std::nullopt;
  if (!g) {
    row.flags |= bit(Flag::no_shape);
    return;
  }
  const std::complex<double> on_sky = measure::transformed_shear(*g, entry.jacobian);
  row.g1 = static_cast<float>(g->real());
  row.g2 = static_cast<float>(g->imag());
  row.sky_g1 = static_cast<float>(on_sky.real());
  row.sky_g2 = static_cast<float>(on_sky.imag());
}

void measure_data(const Patch& data, const ImageView& reconvolved, float restored_flux,
                  const methods::Problem& problem, double unit, Row& row) {
  const Noise& noise = problem.observation().noise;
  const float excess = problem.sigma() / noise.sigma;
  const measure::Flux flux = measure::aperture_flux(data.pixels, reconvolved, restored_flux);
  row.flux = static_cast<float>(problem.sigma() * unit * flux.value);
  row.flux_error = static_cast<float>(excess * noise.large_scale_sigma() * unit * flux.error);

  const measure::Residual residual =
      measure::examine_residual(excess * data.pixels, excess * reconvolved, noise);
  row.residual_peak = residual.peak;
  if (!residual.plausible) row.flags |= bit(Flag::untrusted);

  if (!(row.snr >= measure::kFaintestStar) || std::isnan(row.size + row.psf_size)) return;
  const measure::Aperture start{row.centroid_y - static_cast<double>(data.box.top + 1),
                                row.centroid_x - static_cast<double>(data.box.left + 1),
                                std::hypot(row.size, row.psf_size)};
  if (const auto shape = measure::adaptive_shape(data.pixels, start))
    row.observed_size = static_cast<float>(shape->size);
}

void measure_psf(const Image& psf, Row& row) {
  const auto shape = measure::adaptive_shape(psf, measure::Aperture::central(psf));
  if (!shape) return;
  row.psf_size = static_cast<float>(shape->size);
  if (const auto g = measure::ksb_shear(psf, shape->aperture, 0)) {
    row.psf_g1 = static_cast<float>(g->real());
    row.psf_g2 = static_cast<float>(g->imag());
  }
}

}  // namespace skysharp::pipeline
