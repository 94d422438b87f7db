#include "math/starlet.hpp"

#include <numbers>

namespace skysharp::math {

Image starlet_remainder(const Eigen::ArrayXf& down, const Eigen::ArrayXf& across, int planes) {
  // The kernel (1, 4, 6, 4, 1) / 16 with holes of 2^j has the transform cos^4(2^j pi f).
  const auto smoothing = [planes](const Eigen::ArrayXf& frequency) {
    Eigen::ArrayXf product = Eigen::ArrayXf::Ones(frequency.size());
    for (int j = 0; j < planes; ++j)
      product *= (frequency * std::ldexp(std::numbers::pi_v<float>, j)).cos().square().square();
    return product;
  };
  return outer(smoothing(down), smoothing(across));
}

Image starlet_plane(const Eigen::ArrayXf& down, const Eigen::ArrayXf& across, int plane) {
  return starlet_remainder(down, across, plane) - starlet_remainder(down, across, plane + 1);
}

}  // namespace skysharp::math
