#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "skysharp/core/flags.hpp"
#include "skysharp/io/hdf5.hpp"

namespace skysharp::pipeline {

/// The shear that is added to an object, and taken from it, to find its response.
inline constexpr float kShearStep = 0.01F;

/// What `--shear` measures. The suffixes 1p, 1m, 2p and 2m mean plus or minus a step in g1 or g2.
struct ShearColumns {
  static constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

  float g1 = kNaN, g2 = kNaN, r11 = kNaN, r12 = kNaN, r21 = kNaN, r22 = kNaN;
  float snr = kNaN, snr_1p = kNaN, snr_1m = kNaN, snr_2p = kNaN, snr_2m = kNaN;
  float size = kNaN, size_1p = kNaN, size_1m = kNaN, size_2p = kNaN, size_2m = kNaN;
};

/// One object's measurements. `columns()` says what each is.
struct Row {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  static constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

  std::int64_t index = 0;  ///< in the output
  std::int64_t input_row = 0;
  std::int64_t id = 0;
  std::int32_t field = 0;
  Flags flags = 0;
  double x = kNone, y = kNone, ra = kNone, dec = kNone;
  double centroid_x = kNone, centroid_y = kNone;
  float noise = kNaN, sky = kNaN, snr = kNaN, flux = kNaN, restored_flux = kNaN, size = kNaN,
        chi2 = kNaN;
  float g1 = kNaN, g2 = kNaN, sky_g1 = kNaN, sky_g2 = kNaN, sky_size = kNaN;
  float psf_size = kNaN, psf_g1 = kNaN, psf_g2 = kNaN;
  float masked_fraction = kNaN, neighbour_light = kNaN;
  float flux_error = kNaN, size_error = kNaN, g1_error = kNaN, g2_error = kNaN;
  float residual_peak = kNaN, observed_size = kNaN;
  ShearColumns shear{};
  std::int32_t window = 0;
  std::int32_t iterations = 0;
  std::uint32_t stamp_checksum = 0;
};

std::uint32_t stamp_checksum(std::span<const float> stamp);

struct Column {
  const char* name;
  io::Type type;
  std::size_t offset;  ///< in a Row
  const char* unit;
  const char* description;
};

/// Those of a run with or without `--shear`.
std::span<const Column> columns(bool shear = true);

}  // namespace skysharp::pipeline
