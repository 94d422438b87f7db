#include "sim/real_galaxy.hpp"

#include <cmath>

#include <Eigen/Geometry>
#include <Eigen/LU>

#include "math/resampling.hpp"
#include "sim/ellipse.hpp"

namespace skysharp::sim {
namespace {

/// Where the PSF passes less than this, the galaxy's image is only noise.
constexpr float kWeakestTransfer = 0.01F;
constexpr double kLargestShear = 0.05;

}  // namespace

Sky RealGalaxy::deconvolved(const Eigen::Matrix2d& distortion, Index size, double row,
                            double col) const {
  // Both images are resampled alike, so the interpolation's own blur cancels in their ratio.
  const double oversampling = std::ceil(1.5 / pixel_size);
  const Eigen::Matrix2d to_source = distortion.inverse() / (oversampling * pixel_size);
  const auto in_band = [&](const Image& image) {
    const Image fine =
        math::resample_cubic(image, to_source, size * static_cast<Index>(oversampling));
    return within_band(fine, size);
  };
  const math::Spectrum blur = in_band(psf / psf.sum());
  const float floor = kWeakestTransfer * blur(0).real();
  return Sky::band_limited(in_band(pixels) * blur.conjugate() / (blur.abs2() + floor * floor) *
                           math::frequencies(size, size)->point(row, col));
}

Sky RealGalaxy::draw(Random& random, Index size, double row, double col) const {
  const double shear = kLargestShear * std::sqrt(random.uniform());
  const Eigen::Rotation2Dd before(random.uniform(0, 2 * kPi));
  const Eigen::Rotation2Dd after(random.uniform(0, 2 * kPi));
  return deconvolved(after.toRotationMatrix() * Eigen::Vector2d(1 + shear, 1 - shear).asDiagonal() *
                         before.toRotationMatrix(),
                     size, row, col);
}

}  // namespace skysharp::sim
