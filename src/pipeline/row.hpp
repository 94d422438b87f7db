#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "skysharp/core/flags.hpp"
#include "skysharp/io/hdf5.hpp"

namespace skysharp::pipeline {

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

std::span<const Column> columns();

}  // namespace skysharp::pipeline
