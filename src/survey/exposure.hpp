#pragma once

#include <optional>

#include "skysharp/io/fits.hpp"
#include "skysharp/io/wcs.hpp"
#include "skysharp/survey/noise.hpp"
#include "skysharp/survey/segmentation.hpp"
#include "skysharp/survey/settings.hpp"

namespace skysharp::survey {

/// A part of an image, without its sky and with NaN for its bad pixels.
struct Tile {
  Box box;
  Image pixels{};
  double unit = 1;  ///< see Cutout::unit
  Image sky{};      ///< empty if none was subtracted
  /// In proportion to the noise's sigma; empty without a weight map.
  Image noise_map{};
  /// Of the pixels, divided by the noise map if there is one.
  NoiseEstimate noise{};
  /// That estimate's sigma if the weight map is right; NaN unless the map is absolute.
  float declared_sigma = kMissing;
  Mask saturated{};  ///< empty if none are
  Labels segmentation{};
};

/// An image with the maps that go with it. Not for use by threads.
class Exposure {
 public:
  /// Throws InputError.
  explicit Exposure(const FieldSettings& settings);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const std::optional<io::Wcs>& wcs() const { return wcs_; }
  [[nodiscard]] const std::string& name() const { return image_.hdu.name(); }

  /// `box` must lie inside the image.
  [[nodiscard]] Tile read(const Box& box) const;

 private:
  template <class Value>
  struct Plane {
    explicit Plane(const Path& path);
    [[nodiscard]] Pixels<Value> read(const Box& part) const;

    io::FitsHdu hdu;
    std::int64_t index = 0;
    Box box;
    mutable Box band_box;
    mutable Pixels<Value> band;
  };

  template <class Value>
  [[nodiscard]] std::optional<Plane<Value>> open_map(const Path& path) const;
  void discard_bad_pixels(Tile& tile) const;
  void read_noise_map(Tile& tile) const;

  FieldSettings settings_;
  Plane<float> image_;
  Box box_;
  std::optional<Plane<float>> weight_;
  std::optional<Plane<std::int64_t>> mask_;
  std::optional<Plane<std::int64_t>> segmentation_;
  std::optional<Plane<float>> background_;
  std::optional<io::Wcs> wcs_;
  float saturation_;
};

}  // namespace skysharp::survey
