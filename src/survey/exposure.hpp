#pragma once

#include <optional>

#include "io/planes.hpp"
#include "io/wcs.hpp"
#include "sky/observation.hpp"
#include "survey/settings.hpp"

namespace skysharp::survey {

/// An image with the maps that go with it. Not for use by threads.
class Exposure {
 public:
  /// Throws InputError.
  explicit Exposure(const FieldSettings& settings);

  [[nodiscard]] const Box& box() const { return image_.size(); }
  [[nodiscard]] const std::optional<io::Wcs>& wcs() const { return wcs_; }
  [[nodiscard]] const std::string& name() const { return image_.name(); }

  /// A prepared tile, which lacks only its PSF. `box` must lie inside the image.
  [[nodiscard]] Observation read(const Box& box) const;

 private:
  [[nodiscard]] std::optional<io::Planes> open_map(const Path& path) const;
  void apply_mask(Observation& tile) const;

  FieldSettings settings_;
  io::Planes image_;
  std::optional<io::Planes> weight_;
  std::optional<io::Planes> mask_;
  std::optional<io::Planes> segmentation_;
  std::optional<io::Planes> background_;
  std::optional<io::Wcs> wcs_;
  float saturation_;
};

}  // namespace skysharp::survey
