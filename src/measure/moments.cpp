#include "measure/moments.hpp"

#include <cmath>
#include <numbers>

#include <Eigen/LU>

namespace skysharp::measure {
namespace {

/// A narrower weight is sampled too coarsely by the pixels.
constexpr double kSmallestSigma = 1.5;
constexpr double kTolerance = 1e-4;
constexpr int kMostSteps = 100;
/// The response to shear, relative to a well-resolved object's, below which it is mostly noise.
constexpr double kSmallestResponse = 0.03;

/// The factor by which sums over pixels misjudge the variance of a narrow Gaussian with that
/// centre: the first term of Poisson's summation formula. It is 6% for a star.
double sampling_bias(double measured, double centre) {
  /// That of the target under the narrowest weight.
  constexpr double kLeastVariance = 0.3055;
  constexpr double kTwoPi = 2 * std::numbers::pi;
  double bias = 1;
  for (int step = 0; step < 4 && measured < 1; ++step) {
    const double decay = kTwoPi * kTwoPi / 2 * std::max(measured / bias, kLeastVariance);
    bias = 1 - 4 * decay * std::exp(-decay) * std::cos(kTwoPi * centre);
  }
  return bias;
}

/// Element (i, j) is the sum of image x weight x y^i x^j.
template <int kPowers>
Eigen::Matrix<double, kPowers, kPowers> moments(const ImageView& image, const Aperture& aperture) {
  const auto side = static_cast<Index>(12 * aperture.sigma) + 2;
  const Box box = Box::around(std::lround(aperture.row), std::lround(aperture.col), side, side) &
                  Box::of(image);
  const auto weighted_powers = [&](Index count, double first) {
    const Eigen::ArrayXf offset = axis(count, first);
    Eigen::Matrix<float, Eigen::Dynamic, kPowers> powers(count, kPowers);
    powers.col(0) =
        (offset.square() * static_cast<float>(-0.5 / (aperture.sigma * aperture.sigma))).exp();
    for (int i = 1; i < kPowers; ++i) powers.col(i) = powers.col(i - 1).array() * offset;
    return powers;
  };
  const auto down = weighted_powers(box.rows, static_cast<double>(box.top) - aperture.row);
  const auto across = weighted_powers(box.cols, static_cast<double>(box.left) - aperture.col);
  const Eigen::Matrix<float, Eigen::Dynamic, kPowers> rows =
      crop(image, box).matrix().lazyProduct(across);
  Eigen::Matrix<double, kPowers, kPowers> sums =
      down.transpose().lazyProduct(rows).template cast<double>();
  if (!aperture.undersampled) return sums;
  sums(2, 0) /= sampling_bias(sums(2, 0) / sums(0, 0), aperture.row);
  sums(0, 2) /= sampling_bias(sums(0, 2) / sums(0, 0), aperture.col);
  return sums;
}

}  // namespace

std::optional<Shape> adaptive_shape(const ImageView& image, Aperture start) {
  Aperture& aperture = start;
  const auto largest = static_cast<double>(std::max(image.rows(), image.cols()));
  for (int step = 0; step < kMostSteps; ++step) {
    if (!Box::of(image).contains(std::lround(aperture.row), std::lround(aperture.col)) ||
        aperture.sigma > largest) {
      break;
    }
    const Eigen::Matrix3d raw = moments<3>(image, aperture);
    if (!(raw(0, 0) > 0)) break;
    const Eigen::Matrix3d m = raw / raw(0, 0);
    const Eigen::Vector2d offset(m(1, 0), m(0, 1));
    const double weight = aperture.sigma * aperture.sigma;
    // Both updates are exact for a Gaussian. The limits keep other profiles from overshooting.
    const double spread =
        std::clamp((m(2, 0) + m(0, 2) - offset.squaredNorm()) / 2, 0., 0.7 * weight);
    const double size = std::sqrt(spread * weight / (weight - spread));
    const Eigen::Vector2d shift = offset * std::min(weight / (weight - spread), 2.);
    const double sigma = std::max(size, kSmallestSigma);
    const double change = std::max(shift.norm(), std::abs(sigma - aperture.sigma));
    aperture = {aperture.row + shift[0], aperture.col + shift[1], sigma, aperture.undersampled};
    if (change < kTolerance * sigma) return Shape{aperture, size};
  }
  return std::nullopt;
}

RadialMoments radial_moments(const ImageView& image, const Aperture& aperture) {
  const auto m = moments<5>(image, aperture);
  return {m(0, 0), m(0, 2) + m(2, 0), m(0, 4) + 2 * m(2, 2) + m(4, 0)};
}

std::complex<double> weighted_ellipticity(const ImageView& image, const Aperture& aperture) {
  const Eigen::Matrix3d m = moments<3>(image, aperture);
  const std::complex<double> stretch(m(0, 2) - m(2, 0), 2 * m(1, 1));
  return stretch / std::max(m(0, 0) * aperture.sigma * aperture.sigma, std::abs(stretch));
}

std::optional<std::complex<double>> ksb_shear(const ImageView& image, const Aperture& aperture,
                                              double psf_sigma) {
  const auto m = moments<5>(image, aperture);
  // Weighted sums of r^2, of q = (x^2 - y^2, 2 x y), and of their products.
  const double r2 = m(0, 2) + m(2, 0);
  const Eigen::Vector2d q(m(0, 2) - m(2, 0), 2 * m(1, 1));
  const Eigen::Vector2d r2_q(m(0, 4) - m(4, 0), 2 * (m(1, 3) + m(3, 1)));
  const double q1_q2 = 2 * (m(1, 3) - m(3, 1));
  const Eigen::Matrix2d q_q{{m(0, 4) - 2 * m(2, 2) + m(4, 0), q1_q2}, {q1_q2, 4 * m(2, 2)}};
  if (!(r2 > 0)) return std::nullopt;

  const double slope = -0.5 / (aperture.sigma * aperture.sigma);  // d ln(weight) / d r^2
  const Eigen::Vector2d ellipticity = q / r2;
  const Eigen::Matrix2d identity = Eigen::Matrix2d::Identity();
  const Eigen::Matrix2d shear =
      2 * (r2 * identity + slope * q_q) - 2 * ellipticity * (q + slope * r2_q).transpose();
  const Eigen::Matrix2d smear = 4 * ((m(0, 0) + 2 * slope * r2) * identity + slope * slope * q_q) -
                                4 * slope * ellipticity * (2 * q + slope * r2_q).transpose();
  // Shearing a Gaussian PSF is the same as smearing it, so its two tensors differ by its variance.
  const Eigen::Matrix2d response = (shear - psf_sigma * psf_sigma * smear) / r2;
  if (!(response.trace() > 2 * kSmallestResponse && response.determinant() > 0))
    return std::nullopt;
  const Eigen::Vector2d g = response.inverse() * ellipticity;
  if (!(g.norm() < 1)) return std::nullopt;
  return std::complex(g[0], g[1]);
}

std::complex<double> transformed_shear(std::complex<double> g, const Eigen::Matrix2d& map) {
  const Eigen::Matrix2d axes =
      map * Eigen::Matrix2d{{1 + g.real(), g.imag()}, {g.imag(), 1 - g.real()}};
  const Eigen::Matrix2d m = axes * axes.transpose();
  return std::complex(m(0, 0) - m(1, 1), 2 * m(0, 1)) /
         (m.trace() + 2 * std::abs(axes.determinant()));
}

}  // namespace skysharp::measure
