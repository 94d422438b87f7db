#include "sky/target.hpp"

#include <numbers>

#include <Eigen/LU>

#include "core/size_cache.hpp"
#include "math/fft.hpp"

namespace skysharp {

Target::Target(Index rows, Index cols) {
  const auto frequencies = math::frequencies(rows, cols);
  const auto folded = [](const Eigen::ArrayXf& frequency) -> Eigen::ArrayXf {
    const auto decay = static_cast<float>(2 * std::pow(std::numbers::pi * kTargetSigma, 2));
    return 1 + (decay * (2 * frequency - 1)).exp() + (decay * (-2 * frequency - 1)).exp();
  };
  const Image gain = outer(folded(frequencies->down), folded(frequencies->across));
  transfer = frequencies->gaussian(kTargetSigma);
  sampled = transfer * gain / gain(0);
  aliased = gain / gain(0) - 1;
}

std::shared_ptr<const Target> target_of(Index rows, Index cols) {
  return for_size<Target>(rows, cols);
}

void add_through_target(Image& image, float flux, const Eigen::Vector2d& centre,
                        const Eigen::Matrix2d& covariance) {
  constexpr double kReach = 5;
  const Eigen::Matrix2d seen =
      covariance + kTargetSigma * kTargetSigma * Eigen::Matrix2d::Identity();
  const auto side = [&](Index along) {
    return 2 * std::lround(kReach * std::sqrt(seen(along, along))) + 1;
  };
  const Box box = Box::around(std::lround(centre[0]), std::lround(centre[1]), side(0), side(1)) &
                  Box::of(image);
  if (box.empty()) return;
  const Eigen::Matrix2f form = (-0.5 * seen.inverse()).cast<float>();
  const Eigen::ArrayXf y = axis(box.rows, static_cast<double>(box.top) - centre[0]);
  const Eigen::ArrayXf x = axis(box.cols, static_cast<double>(box.left) - centre[1]);
  Image exponent = outer(2 * form(0, 1) * y, x);
  exponent.colwise() += form(0, 0) * y.square();
  exponent.rowwise() += form(1, 1) * x.square().transpose();
  crop(image, box) +=
      exponent.max(-40.F).exp() *
      static_cast<float>(flux / (2 * std::numbers::pi * std::sqrt(seen.determinant())));
}

Image widened(const Image& restored, double fwhm) {
  const double sigma = std::sqrt(fwhm * fwhm - kTargetFwhm * kTargetFwhm) / kFwhmPerSigma;
  const Box padded = Box::of(restored).grown(round_up(std::lround(4 * sigma) + 1, 4));
  const Image blurred =
      math::inverse_fft(math::fft(cut(restored, padded)),
                        math::frequencies(padded.rows, padded.cols)->gaussian(sigma));
  return crop(blurred, Box::of(restored).within(padded));
}

}  // namespace skysharp
