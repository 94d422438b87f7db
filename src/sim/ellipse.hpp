#pragma once

#include <cmath>
#include <numbers>
#include <utility>

#include "skysharp/core/image.hpp"

namespace skysharp::sim {

inline constexpr double kPi = std::numbers::pi;

struct Ellipse {
  double radius;  ///< the geometric mean of the two semi-axes
  double axis_ratio;
  double angle;

  /// The coordinates along the two axes, in units of each, on the grid of offsets y and x.
  [[nodiscard]] std::pair<Image, Image> coordinates(const Eigen::ArrayXf& y,
                                                    const Eigen::ArrayXf& x) const {
    const auto plane = [&](double per_y, double per_x, double semi_axis) {
      Image values(y.size(), x.size());
      for (Index row = 0; row < y.size(); ++row) {
        values.row(row) = x.transpose() * static_cast<float>(per_x / semi_axis) +
                          static_cast<float>(y[row] * per_y / semi_axis);
      }
      return values;
    };
    return {plane(std::sin(angle), std::cos(angle), radius / std::sqrt(axis_ratio)),
            plane(std::cos(angle), -std::sin(angle), radius * std::sqrt(axis_ratio))};
  }

  [[nodiscard]] Image squared_radius(const Eigen::ArrayXf& y, const Eigen::ArrayXf& x) const {
    const auto [major, minor] = coordinates(y, x);
    return major.square() + minor.square();
  }
};

}  // namespace skysharp::sim
