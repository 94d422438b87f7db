#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sky/mapping.hpp"

namespace skysharp::io {

/// An image's celestial coordinates. Pixels follow FITS, angles are in degrees, and what cannot
/// be converted is NaN.
class Wcs final : public Mapping {
 public:
  /// Empty if the header has no RA and Dec axes. Throws an InputError about `name` if it has
  /// them and they are damaged.
  static std::optional<Wcs> parse(const std::vector<std::string>& cards, const std::string& name);

  [[nodiscard]] Eigen::Vector2d to_sky(const Eigen::Vector2d& pixel) const override;
  [[nodiscard]] Eigen::Vector2d to_pixel(const Eigen::Vector2d& sky) const;
  [[nodiscard]] Eigen::Matrix2d jacobian(const Eigen::Vector2d& pixel) const override;

  /// CRPIX.
  [[nodiscard]] Eigen::Vector2d reference_pixel() const;
  /// The header cards that define it.
  [[nodiscard]] const std::vector<std::string>& cards() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace skysharp::io
