// To first order a measurement is the sum of the image times a kernel: the Gaussian weight times a
// polynomial. Its transform is known, so the noise of that sum is a sum over the modes.

#include "skysharp/measure/uncertainty.hpp"

#include <numbers>

namespace skysharp::measure {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

/// The squared transform of the weight, with each mode's share in a sum over pixels.
Image weight_power(const math::Frequencies& frequencies, double sigma) {
  const auto area =
      static_cast<double>(frequencies.down.size() * 2 * (frequencies.across.size() - 1));
  const double sum = kTwoPi * sigma * sigma;
  // The floor keeps products out of the slow, subnormal range.
  return (frequencies.squared * static_cast<float>(-kTwoPi * sum)).max(-30.F).exp() *
         frequencies.multiplicity * static_cast<float>(sum * sum / area);
}

double scatter(const Image& kernel_power, double per_unit, const LinearResponse& response,
               const Calibration& calibration) {
  const double noise = std::sqrt((kernel_power * response.noise_power).sum());
  const double loss = kernel_power.sum() / (kernel_power * response.transfer).sum();
  const double linear = calibration.scale * per_unit * noise * std::pow(loss, calibration.recovery);
  return 1 / std::hypot(1 / linear, 1 / calibration.ceiling);
}

}  // namespace

double size_error(const ImageView& restored, const Shape& shape, const LinearResponse& response,
                  const Calibration& calibration) {
  constexpr double kLargestFeedback = 0.9;
  const auto [flux, r2, r4] = radial_moments(restored, shape.aperture);
  const double sigma = shape.aperture.sigma;
  const double weight = sigma * sigma;
  const double spread = r2 / (2 * flux);
  // The kernel is weight x (r^2 / 2 - spread), and 1 / size^2 is 1 / spread - 1 / sigma^2.
  const Image polynomial =
      static_cast<float>(weight - spread) -
      static_cast<float>(kTwoPi * kTwoPi * weight * weight / 2) * response.frequencies.squared;
  const double by_spread = shape.size * shape.size / (2 * spread * spread);
  // A matched weight follows the size, which moves the size again.
  const double spread_slope = (r4 / flux - 4 * spread * spread) / (2 * sigma * weight);
  const double feedback = shape.size < sigma ? 0 : sigma * by_spread * spread_slope - 1;
  return shape.size * scatter(weight_power(response.frequencies, sigma) * polynomial.square(),
                              by_spread / (flux * (1 - std::min(feedback, kLargestFeedback))),
                              response, calibration);
}

Eigen::Array2d shear_error(const ImageView& restored, const Shape& shape, std::complex<double> g,
                           const LinearResponse& response, const Calibration& calibration) {
  /// A round weight suits an elongated object less. The factor is a measured one.
  constexpr double kElongation = 1.9;
  const math::Frequencies& frequencies = response.frequencies;
  const double sigma = shape.aperture.sigma;
  const Image power = weight_power(frequencies, sigma);
  // The kernels are weight x (x^2 - y^2) and weight x 2 x y.
  const Image cross = 4 * outer(frequencies.down.square(), frequencies.across.square());
  const double per_unit = std::pow(kTwoPi * sigma * sigma, 2) * (1 + kElongation * std::norm(g)) /
                          radial_moments(restored, shape.aperture).r2;
  return {scatter(power * (frequencies.squared.square() - cross), per_unit, response, calibration),
          scatter(power * cross, per_unit, response, calibration)};
}

}  // namespace skysharp::measure
