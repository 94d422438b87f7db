#include "skysharp/sim/real_galaxy.hpp"

#include <cmath>

#include <Eigen/Geometry>
#include <Eigen/LU>

#include "ellipse.hpp"

namespace skysharp::sim {
namespace {

/// Where the PSF passes less than this, the galaxy's image is only noise.
constexpr float kWeakestTransfer = 0.01F;
constexpr double kLargestShear = 0.05;

/// Catmull and Rom's weights for the four samples around a point `t` past the second.
Eigen::Vector4f cubic_weights(double offset) {
  const auto t = static_cast<float>(offset);
  return 0.5F * Eigen::Vector4f(t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2,
                                t * ((4 - 3 * t) * t + 1), t * t * (t - 1));
}

/// `to_source` maps an offset from the grid's centre to one from the image's.
Image sampled(const Image& image, const Eigen::Matrix2d& to_source, Index size) {
  const Image padded = cut(image, Box::of(image).grown(3));
  const Eigen::Vector2d middle =
      Eigen::Vector2<Index>(padded.rows() - 1, padded.cols() - 1).cast<double>() / 2;
  Image result = Image::Zero(size, size);
  for (Index row = 0; row < size; ++row) {
    for (Index col = 0; col < size; ++col) {
      const Eigen::Vector2d at =
          middle + to_source * Eigen::Vector2<Index>(row - size / 2, col - size / 2).cast<double>();
      const Eigen::Vector2d below = at.array().floor();
      const Box around{static_cast<Index>(below[0]) - 1, static_cast<Index>(below[1]) - 1, 4, 4};
      if (!Box::of(padded).contains(around)) continue;
      result(row, col) = cubic_weights(at[0] - below[0])
                             .dot(padded.block<4, 4>(around.top, around.left).matrix() *
                                  cubic_weights(at[1] - below[1]));
    }
  }
  return result;
}

}  // namespace

Sky RealGalaxy::deconvolved(const Eigen::Matrix2d& distortion, Index size, double row,
                            double col) const {
  // Both images are resampled alike, so the interpolation's own blur cancels in their ratio.
  const double oversampling = std::ceil(1.5 / pixel_size);
  const Eigen::Matrix2d to_source = distortion.inverse() / (oversampling * pixel_size);
  const auto in_band = [&](const Image& image) {
    const Image fine = sampled(image, to_source, size * static_cast<Index>(oversampling));
    return Sky::within_band(fine, size).spectrum;
  };
  const math::Spectrum blur = in_band(psf / psf.sum());
  const float floor = kWeakestTransfer * blur(0).real();
  return {in_band(pixels) * blur.conjugate() / (blur.abs2() + floor * floor) *
          math::frequencies(size, size).point(row, col)};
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
