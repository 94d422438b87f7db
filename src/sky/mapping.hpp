#pragma once

#include <cmath>
#include <numbers>

#include <Eigen/Core>

namespace skysharp {

/// Where an observation's pixels lie on the sky. Pixels are FITS's (x, y), and what is not known is
/// NaN. Safe to use from any thread.
class Mapping {
 public:
  virtual ~Mapping() = default;

  /// (RA, Dec) in degrees.
  [[nodiscard]] virtual Eigen::Vector2d to_sky(const Eigen::Vector2d& pixel) const = 0;
  /// d(u, v) / d(x, y) in arcseconds per pixel, with +u west and +v north.
  [[nodiscard]] virtual Eigen::Matrix2d jacobian(const Eigen::Vector2d& pixel) const = 0;
};

/// To first order about one point, which serves for a small cut-out.
class LocalMapping final : public Mapping {
 public:
  struct Tangent {
    Eigen::Vector2d pixel;
    Eigen::Vector2d sky;
    Eigen::Matrix2d jacobian;
  };

  explicit LocalMapping(Tangent tangent) : tangent_(std::move(tangent)) {}

  [[nodiscard]] Eigen::Vector2d to_sky(const Eigen::Vector2d& pixel) const override {
    const Eigen::Vector2d step = tangent_.jacobian * (pixel - tangent_.pixel) / 3600;
    const double foreshortening = std::cos(tangent_.sky[1] * std::numbers::pi / 180);
    return tangent_.sky + Eigen::Vector2d(-step[0] / foreshortening, step[1]);
  }
  [[nodiscard]] Eigen::Matrix2d jacobian(const Eigen::Vector2d& /*pixel*/) const override {
    return tangent_.jacobian;
  }

 private:
  Tangent tangent_;
};

}  // namespace skysharp
