#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "skysharp/core/image.hpp"

namespace skysharp::sim {

/// A field of stars and galaxies under a PSF that varies across it. Its noise has a sigma of 1.
class Field {
 public:
  struct Settings {
    Index rows = 0;
    Index cols = 0;
    double snr_min = 0;
    double snr_max = 0;
    double fwhm = 0;
    bool space = false;
    std::int64_t seed = 0;
    /// If not 0, objects 2i and 2i + 1 are one galaxy a quarter turn apart, under this shear g1.
    double shear = 0;
    /// If not 0, objects are not scattered, but fill square cells of this side row by row.
    Index spacing = 0;
  };

  struct Object {
    double x = 0;  ///< as in FITS
    double y = 0;
    double snr = 0;
    double flux = 0;
    bool star = false;
    Patch observed{};
    Patch truth{};
  };

  explicit Field(const Settings& settings);

  /// The PSF is terms[0] + u terms[1] + v terms[2] + u v terms[3], where u is x / cols and v is
  /// y / rows.
  [[nodiscard]] const std::array<Image, 4>& psf_terms() const { return psf_terms_; }
  /// Each object is fixed by the seed and its number.
  [[nodiscard]] Object draw(std::int64_t number) const;

 private:
  Settings settings_;
  std::array<Image, 4> psf_terms_;
};

}  // namespace skysharp::sim
