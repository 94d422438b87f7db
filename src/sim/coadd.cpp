#include "sim/coadd.hpp"

#include <array>

#include "math/resampling.hpp"
#include "sim/detector.hpp"

namespace skysharp::sim {
namespace {

double bilinear(double offset) { return std::max(1 - std::abs(offset), 0.); }

/// The overlap of a drop with a grid's pixel of half its width.
double drizzle(double offset) { return std::clamp(1.5 - 2 * std::abs(offset), 0., 1.); }

double nearest(double offset) { return offset > -0.5 && offset <= 0.5 ? 1 : 0; }

constexpr std::array<math::Kernel, 6> kKernels{nearest, bilinear,         bilinear,
                                               drizzle, math::lanczos<2>, math::lanczos<3>};

/// The convolution, for an image of that side, that an operator along one axis is on average.
Eigen::MatrixXf mean_convolution(const Eigen::MatrixXf& round_trip, Index side) {
  constexpr Index kReach = 12;
  const Index rows = round_trip.rows() - 2 * kReach;
  Eigen::MatrixXf convolution = Eigen::MatrixXf::Zero(side, side);
  for (Index lag = -kReach; lag <= kReach; ++lag) {
    convolution.diagonal(lag).setConstant(
        round_trip.block(kReach, kReach + lag, rows, rows).diagonal().mean());
  }
  return convolution;
}

}  // namespace

Coadd::Coadd(Random& random, Index size, double width)
    : exposures_(random.chance(0.6) ? 1 : random.integer(2, 4)), width_(static_cast<float>(width)) {
  const math::Kernel kernel = kKernels[random() % kKernels.size()];
  const auto pixels = static_cast<Index>(static_cast<double>(size) / width) + 2;
  const auto dithered = [&] {
    const double first = -width * random.uniform();
    return Resampling{math::interpolation_matrix(pixels, first, width, size, math::lanczos<>),
                      math::interpolation_matrix(size, -first / width, 1 / width, pixels, kernel)};
  };
  float variance = 0;
  for (Exposure& exposure : exposures_) {
    exposure = {dithered(), dithered()};
    variance += exposure.down.to_grid.squaredNorm() * exposure.across.to_grid.squaredNorm();
  }
  sigma_ = std::sqrt(variance) / static_cast<float>(size * std::ssize(exposures_));
}

Image Coadd::observe(Random& random, const Image& light, double shot) const {
  Image sum = Image::Zero(light.rows(), light.cols());
  for (const auto& [down, across] : exposures_) {
    const Image seen = sigma_ * down.to_exposure * light.matrix() * across.to_exposure.transpose();
    sum.matrix() +=
        down.to_grid * with_noise(random, seen, shot).matrix() * across.to_grid.transpose();
  }
  return sum / (sigma_ * static_cast<float>(exposures_.size()));
}

Image Coadd::psf(const Image& of_exposures, bool averaged) const {
  const auto along = [&](const Resampling& resampling, Index side) -> Eigen::MatrixXf {
    const Eigen::MatrixXf round_trip = resampling.to_grid * resampling.to_exposure;
    return averaged ? mean_convolution(round_trip, side) : round_trip.topLeftCorner(side, side);
  };
  Image sum = Image::Zero(of_exposures.rows(), of_exposures.cols());
  for (const auto& [down, across] : exposures_)
    sum.matrix() +=
        along(down, sum.rows()) * of_exposures.matrix() * along(across, sum.cols()).transpose();
  return sum / sum.sum();
}

float Coadd::redundancy() const {
  return width_ / (sigma_ * std::sqrt(static_cast<float>(exposures_.size())));
}

}  // namespace skysharp::sim
