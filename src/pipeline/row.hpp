#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "skysharp/core/flags.hpp"
#include "skysharp/core/numbers.hpp"
#include "skysharp/core/table.hpp"

namespace skysharp::pipeline {

/// The shear that is added to an object, and taken from it, to find its response.
inline constexpr float kShearStep = 0.01F;

/// What `--shear` measures. The suffixes 1p, 1m, 2p and 2m mean plus or minus a step in g1 or g2.
struct ShearColumns {
  float g1 = kMissing, g2 = kMissing, r11 = kMissing, r12 = kMissing, r21 = kMissing,
        r22 = kMissing;
  float snr = kMissing, snr_1p = kMissing, snr_1m = kMissing, snr_2p = kMissing, snr_2m = kMissing;
  float size = kMissing, size_1p = kMissing, size_1m = kMissing, size_2p = kMissing,
        size_2m = kMissing;
};

/// One object's measurements. `schema_of_rows` says what each is.
struct Row {
  std::int64_t input_row = 0;
  std::int64_t id = 0;
  std::int32_t field = 0;
  Flags flags = 0;
  double x = kMissing, y = kMissing, ra = kMissing, dec = kMissing;
  double centroid_x = kMissing, centroid_y = kMissing;
  float noise = kMissing, sky = kMissing, snr = kMissing, flux = kMissing, restored_flux = kMissing,
        size = kMissing, chi2 = kMissing;
  float g1 = kMissing, g2 = kMissing, sky_g1 = kMissing, sky_g2 = kMissing, sky_size = kMissing;
  float psf_size = kMissing, psf_g1 = kMissing, psf_g2 = kMissing;
  float masked_fraction = kMissing, neighbour_light = kMissing;
  float flux_error = kMissing, size_error = kMissing, g1_error = kMissing, g2_error = kMissing;
  float residual_peak = kMissing, observed_size = kMissing;
  ShearColumns shear{};
  std::int32_t window = 0;
  std::int32_t iterations = 0;
  std::uint32_t stamp_checksum = 0;
};

std::uint32_t stamp_checksum(std::span<const float> stamp);

/// Of a run with or without `--shear`.
Schema schema_of_rows(bool shear = true);
/// Into a record of that schema.
void store(const Row& row, bool shear, Record record);

}  // namespace skysharp::pipeline
