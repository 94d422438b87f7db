#include "sim/psf.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "psf/cleaning.hpp"
#include "sim/ellipse.hpp"

namespace skysharp::sim {
namespace {

constexpr Index kFineSize = 2 * kPsfSize + 1;
constexpr Index kPupilSize = 56;

Eigen::ArrayXf fine_axis(double shift) {
  return axis(kFineSize, -0.25 * (kFineSize - 1) - shift, 0.5);
}

double centring_error(Random& random) { return random.chance(0.5) ? 0.3 * random.normal() : 0; }

/// Blurs an image on the half-pixel grid by a Gaussian, and integrates it over the pixels.
Image to_pixels(const Image& fine, double blur) {
  Eigen::MatrixXf sampling(kPsfSize, kFineSize);
  const double width = std::numbers::sqrt2 * std::max(blur, 0.01);
  for (Index pixel = 0; pixel < kPsfSize; ++pixel) {
    for (Index sample = 0; sample < kFineSize; ++sample) {
      const double offset = 0.5 * static_cast<double>(sample - 2 * pixel - 1);
      sampling(pixel, sample) =
          static_cast<float>(std::erf((offset + 0.5) / width) - std::erf((offset - 0.5) / width));
    }
  }
  // Coma can move the core so far that `run` would centre it, and the truth must then agree.
  const Image psf = psf::clean((sampling * fine.matrix() * sampling.transpose()).array()).pixels;
  return psf / psf.sum();
}

/// The field across an aperture of unit radius.
Eigen::MatrixXcf draw_pupil(Random& random) {
  const double obscuration = random.uniform(0, 0.45);
  const int struts = random.integer(0, 2) == 0 ? 0 : random.integer(3, 4);
  const double strut_width = random.uniform(0.01, 0.05);
  const std::complex<double> turn = std::polar(1., random.uniform(0, 2 * kPi));
  const double waves = random.uniform(0, 0.065);  // The rms of each Zernike term.
  const auto term = [&] { return std::complex<double>{random.normal(), random.normal()} * waves; };
  const std::complex<double> round = term();
  const std::complex<double> astigmatism = term();
  const std::complex<double> coma = term();
  const std::complex<double> trefoil = term();

  Eigen::MatrixXcf pupil = Eigen::MatrixXcf::Zero(kPupilSize, kPupilSize);
  const Eigen::ArrayXf position = axis(kPupilSize, 1. / kPupilSize - 1, 2. / kPupilSize);
  for (Index i = 0; i < pupil.size(); ++i) {
    const auto z = turn * std::complex<double>(position[i / kPupilSize], position[i % kPupilSize]);
    const double r2 = std::norm(z);
    if (r2 > 1 || r2 < obscuration * obscuration) continue;
    if (struts > 0 &&
        std::abs(z) * std::abs(std::remainder(std::arg(z), 2 * kPi / struts)) < strut_width) {
      continue;
    }
    const double wavefront =
        round.real() * std::sqrt(3.) * (2 * r2 - 1) +
        0.5 * round.imag() * std::sqrt(5.) * (6 * r2 * (r2 - 1) + 1) +
        (std::sqrt(6.) * astigmatism * z * z + std::sqrt(8.) * coma * (3 * r2 - 2) * z +
         std::sqrt(8.) * trefoil * z * z * z)
            .real();
    pupil(i) = std::polar(1.F, static_cast<float>(2 * kPi * wavefront));
  }
  return pupil;
}

}  // namespace

Image draw_space_psf(Random& random, double fwhm) {
  constexpr double kPixelFwhm = 0.68;
  const double optical_fwhm = std::sqrt(fwhm * fwhm - kPixelFwhm * kPixelFwhm);
  const double jitter_share = std::pow(random.uniform(0, 0.8), 2);
  const double lambda_over_d = optical_fwhm * std::sqrt(1 - jitter_share * jitter_share);
  const auto propagator = [&] {  // Fraunhofer diffraction along one axis.
    const Image phase = outer(fine_axis(centring_error(random)), axis(kPupilSize, 0)) *
                        static_cast<float>(2 * kPi / (kPupilSize * lambda_over_d));
    Eigen::MatrixXcf waves(kFineSize, kPupilSize);
    waves.real() = phase.cos().matrix();
    waves.imag() = phase.sin().matrix();
    return waves;
  };
  const Eigen::MatrixXcf down = propagator();
  const Eigen::MatrixXcf across = propagator();
  const Image intensity = (down * draw_pupil(random) * across.transpose()).array().abs2();
  return to_pixels(intensity, jitter_share * optical_fwhm / 2.355);
}

Image draw_ground_psf(Random& random, double fwhm) {
  const auto moffat = [&](double width, double row, double col) -> Image {
    const double beta = random.log_uniform(2.2, 8);
    const double radius = width / (2 * std::sqrt(std::exp2(1 / beta) - 1));
    const Ellipse ellipse{radius, std::exp(-0.12 * std::abs(random.normal())),
                          random.uniform(0, kPi)};
    const Image profile = (static_cast<float>(-beta) *
                           (1 + ellipse.squared_radius(fine_axis(row), fine_axis(col))).log())
                              .exp();
    return profile / profile.sum();
  };
  const double row = centring_error(random);
  const double col = centring_error(random);
  Image fine = moffat(fwhm, row, col);
  const double halo_width = fwhm * random.uniform(1.2, 2.5);
  const double halo_row = row + 0.1 * fwhm * random.normal();
  const double halo_col = col + 0.1 * fwhm * random.normal();
  const auto halo_share = static_cast<float>(random.uniform(0, 0.25));
  fine += halo_share * moffat(halo_width, halo_row, halo_col);
  return to_pixels(fine, 0);
}

Image draw_psf(Random& random, double fwhm_min, double fwhm_max) {
  const double fwhm = random.log_uniform(fwhm_min, fwhm_max);
  return random.chance(fwhm < 3.5 ? 0.65 : 0.15) ? draw_space_psf(random, fwhm)
                                                 : draw_ground_psf(random, fwhm);
}

}  // namespace skysharp::sim
