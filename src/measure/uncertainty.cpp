// To first order a measurement is the sum of the image times a kernel: the Gaussian weight times a
// polynomial. Its transform is known, so the noise of that sum is a sum over the modes.

#include "measure/uncertainty.hpp"

#include <numbers>

#include "measure/aperture_flux.hpp"

namespace skysharp::measure {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

/// The squared transform of the weight, with each mode's share in a sum over pixels.
Image weight_power(const math::Frequencies& frequencies, double sigma) {
  const auto area =
      static_cast<double>(frequencies.down.size() * 2 * (frequencies.across.size() - 1));
  const double sum = kTwoPi * sigma * sigma;
  // The floor keeps products out of the slow, subnormal range.
  const auto along = [&](const Eigen::ArrayXf& frequency) -> Eigen::ArrayXf {
    return (frequency.square() * static_cast<float>(-kTwoPi * sum)).max(-20.F).exp();
  };
  return outer(along(frequencies.down), along(frequencies.across)) * frequencies.multiplicity *
         static_cast<float>(sum * sum / area);
}

/// The variance of the pixels under the object's aperture, where shot noise raises it above the
/// window's mean.
double variance_on(const Restoration& object) {
  const Likelihood& likelihood = object.likelihood;
  if (likelihood.noise().shot == 0 && likelihood.stamp().variance.size() == 0) return 1;
  const Aperture& aperture = object.shape->aperture;
  const Image variance = PixelTrust(object).variance;
  const Image even = Image::Ones(variance.rows(), variance.cols());
  return std::max(radial_moments(variance, aperture).r2 / radial_moments(even, aperture).r2, 1.);
}

/// A linear restoration of the data, for each mode.
struct LinearResponse {
  Image transfer;     ///< the share of the sky that it keeps, the target PSF aside
  Image noise_power;  ///< in its result

  /// The method's own filter, or if it has none, that with this multiple of SURE's lambda.
  LinearResponse(const Restoration& object, float multiple) {
    const Likelihood& likelihood = object.likelihood;
    const Image gain =
        object.gain.size() > 0
            ? object.gain
            : likelihood.filter(Penalty::smooth, multiple * likelihood.cautious_lambda()).gain;
    const Image passed = gain * likelihood.misfit().power;
    transfer = passed / likelihood.target();
    noise_power = passed * gain * (1 - likelihood.noise().error / likelihood.noise().power) *
                  static_cast<float>(variance_on(object));
    const double wider = object.target_sigma * object.target_sigma - kTargetSigma * kTargetSigma;
    if (wider > 0) noise_power *= likelihood.frequencies().gaussian(std::sqrt(2 * wider));
  }

  [[nodiscard]] LinearError error(const Image& kernel_power, double per_unit) const {
    return {per_unit, std::sqrt((kernel_power * noise_power).sum()),
            kernel_power.sum() / (kernel_power * transfer).sum()};
  }
};

/// The filters whose noise best predicts the methods' scatter. A size draws on finer detail than an
/// ellipticity.
constexpr float kSizeLambda = 0.1F;
constexpr float kShapeLambda = 10;

}  // namespace

double LinearError::under(const methods::ErrorLaw& law) const {
  const double linear = law.scale * per_unit * noise * std::pow(loss, law.recovery);
  return 1 / std::hypot(1 / linear, 1 / law.ceiling);
}

LinearError linear_size_error(const Restoration& object) {
  const Shape& shape = *object.shape;
  const math::Frequencies& frequencies = object.likelihood.frequencies();
  constexpr double kLargestFeedback = 0.9;
  const auto [flux, r2, r4] = radial_moments(object.restored.pixels, shape.aperture);
  const double sigma = shape.aperture.sigma;
  const double weight = sigma * sigma;
  const double spread = r2 / (2 * flux);
  // The kernel is weight x (r^2 / 2 - spread), and 1 / size^2 is 1 / spread - 1 / sigma^2.
  const Image polynomial =
      static_cast<float>(weight - spread) -
      static_cast<float>(kTwoPi * kTwoPi * weight * weight / 2) * frequencies.squared;
  const double by_spread = shape.size * shape.size / (2 * spread * spread);
  // A matched weight follows the size, which moves the size again.
  const double spread_slope = (r4 / flux - 4 * spread * spread) / (2 * sigma * weight);
  const double feedback = shape.size < sigma ? 0 : sigma * by_spread * spread_slope - 1;
  return LinearResponse(object, kSizeLambda)
      .error(weight_power(frequencies, sigma) * polynomial.square(),
             by_spread / (flux * (1 - std::min(feedback, kLargestFeedback))));
}

std::array<LinearError, 2> linear_shear_errors(const Restoration& object, std::complex<float> g) {
  const Shape& shape = *object.shape;
  /// A round weight suits an elongated object less. The factor is a measured one.
  constexpr double kElongation = 1.9;
  const math::Frequencies& frequencies = object.likelihood.frequencies();
  const double sigma = shape.aperture.sigma;
  const Image power = weight_power(frequencies, sigma);
  // The kernels are weight x (x^2 - y^2) and weight x 2 x y.
  const Image cross = 4 * outer(frequencies.down.square(), frequencies.across.square());
  const double per_unit = std::pow(kTwoPi * sigma * sigma, 2) *
                          (1 + kElongation * std::norm(std::complex<double>(g))) /
                          radial_moments(object.restored.pixels, shape.aperture).r2;
  const LinearResponse response(object, kShapeLambda);
  return {response.error(power * (frequencies.squared.square() - cross), per_unit),
          response.error(power * cross, per_unit)};
}

}  // namespace skysharp::measure
