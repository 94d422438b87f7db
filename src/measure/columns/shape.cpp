// The position, size and ellipticity of the restored object.

#include <Eigen/LU>

#include "measure/measurement.hpp"
#include "measure/uncertainty.hpp"

namespace skysharp::measure {

Measurement shape(Schema& schema) {
  const auto x =
      schema.add<double>("centroid_x", "pixel", "The restored object's Gaussian-weighted centre");
  const auto y = schema.add<double>("centroid_y", "pixel", "The same for y");
  const auto size = schema.add<float>("size", "pixel",
                                      "The sigma of the best round Gaussian, target PSF included");
  const auto g1 = schema.add<float>("g1", "1", "KSB reduced shear along the x axis");
  const auto g2 = schema.add<float>("g2", "1", "KSB reduced shear along the diagonal x = y");
  const auto size_error =
      schema.add<float>("size_error", "pixel", "The scatter that the noise gives size");
  const auto g1_error = schema.add<float>("g1_error", "1", "The scatter that the noise gives g1");
  const auto g2_error = schema.add<float>("g2_error", "1", "The scatter that the noise gives g2");
  const auto sky_size = schema.add<float>("sky_size", "arcsec", "The size on the sky");
  const auto sky_g1 = schema.add<float>("sky_g1", "1", "g1 in the frame with +u west and +v north");
  const auto sky_g2 = schema.add<float>("sky_g2", "1", "g2 in that frame");
  return [=](const Restoration& object, Record row) -> Flags {
    if (!object.shape) return bit(Flag::no_centroid);
    const Shape& found = *object.shape;
    row.set(x, object.centroid().x());
    row.set(y, object.centroid().y());
    row.set(size, found.size);
    row.set(sky_size, found.size * std::sqrt(std::abs(object.jacobian.determinant())));
    const auto error =
        static_cast<float>(found.size * linear_size_error(object).under(object.calibration.size));
    row.set(size_error, error);

    /// In errors of the size. Nearer to the target's size, an ellipticity is a ratio of two noises.
    constexpr double kLeastResolved = 2;
    if (!(found.size > object.target_sigma + kLeastResolved * error)) return bit(Flag::no_shape);
    const auto g = ksb_shear(object.restored.pixels, found.aperture, object.target_sigma);
    if (!g) return bit(Flag::no_shape);
    const std::complex<double> on_sky = transformed_shear(*g, object.jacobian);
    const std::array errors = linear_shear_errors(object, std::complex<float>(*g));
    row.set(g1, g->real());
    row.set(g2, g->imag());
    row.set(sky_g1, on_sky.real());
    row.set(sky_g2, on_sky.imag());
    row.set(g1_error, errors[0].under(object.calibration.shape));
    row.set(g2_error, errors[1].under(object.calibration.shape));
    return 0;
  };
}

}  // namespace skysharp::measure
