#include "row.hpp"

#include <array>

#include "skysharp/io/checksum.hpp"

namespace skysharp::pipeline {

std::uint32_t stamp_checksum(std::span<const float> stamp) {
  return static_cast<std::uint32_t>(io::checksum(std::as_bytes(stamp)));
}

namespace {

struct Member {
  const char* name;
  Type type;
  std::size_t offset;  ///< in a Row
  const char* unit;
  const char* description;
};

#define SKYSHARP_COLUMN(name, unit, description) \
  Member { #name, type_of < decltype(Row::name)>(), offsetof(Row, name), unit, description }

#define SKYSHARP_SHEAR_COLUMN(name, unit, description) \
  Member { "shear_" #name, Type::float32, offsetof(Row, shear.name), unit, description }

std::span<const Member> members(bool shear) {
  static constexpr std::array kColumns{
      SKYSHARP_COLUMN(id, "1", "The catalogue's ID, or else the row of the input, from 0"),
      SKYSHARP_COLUMN(field, "1", "The row of /fields"),
      SKYSHARP_COLUMN(input_row, "1", "The row of the field's catalogue or cube, from 0"),
      SKYSHARP_COLUMN(flags, "1", "Bits that /run/flag_names and /run/flag_meanings explain"),
      SKYSHARP_COLUMN(x, "pixel", "The input position; the first pixel's centre is 1"),
      SKYSHARP_COLUMN(y, "pixel", "The same for y"),
      SKYSHARP_COLUMN(ra, "deg", "Right ascension of the input position"),
      SKYSHARP_COLUMN(dec, "deg", "Declination of the input position"),
      SKYSHARP_COLUMN(centroid_x, "pixel", "The restored object's Gaussian-weighted centre"),
      SKYSHARP_COLUMN(centroid_y, "pixel", "The same for y"),
      SKYSHARP_COLUMN(noise, "image unit", "The sigma of one pixel's noise"),
      SKYSHARP_COLUMN(sky, "image unit", "The level that was subtracted"),
      SKYSHARP_COLUMN(snr, "1", "The norm of the reconvolved result over the noise"),
      SKYSHARP_COLUMN(flux, "image unit",
                      "Total flux: the data in an aperture, corrected by the restoration"),
      SKYSHARP_COLUMN(restored_flux, "image unit", "The sum of the whole restored object"),
      SKYSHARP_COLUMN(size, "pixel", "The sigma of the best round Gaussian, target PSF included"),
      SKYSHARP_COLUMN(g1, "1", "KSB reduced shear along the x axis"),
      SKYSHARP_COLUMN(g2, "1", "KSB reduced shear along the diagonal x = y"),
      SKYSHARP_COLUMN(flux_error, "image unit", "The scatter that the noise gives flux"),
      SKYSHARP_COLUMN(size_error, "pixel", "The same for size"),
      SKYSHARP_COLUMN(g1_error, "1", "The same for g1"),
      SKYSHARP_COLUMN(g2_error, "1", "The same for g2"),
      SKYSHARP_COLUMN(sky_size, "arcsec", "The size on the sky"),
      SKYSHARP_COLUMN(sky_g1, "1", "g1 in the frame with +u west and +v north"),
      SKYSHARP_COLUMN(sky_g2, "1", "g2 in that frame"),
      SKYSHARP_COLUMN(chi2, "1",
                      "The reconvolved result against the data, per pixel of the window"),
      SKYSHARP_COLUMN(residual_peak, "1", "The strongest feature left in the data, in sigma"),
      SKYSHARP_COLUMN(observed_size, "pixel", "The size in the data, of a bright object alone"),
      SKYSHARP_COLUMN(psf_size, "pixel", "The sigma of the round Gaussian that best fits the PSF"),
      SKYSHARP_COLUMN(psf_g1, "1", "The PSF's g1"),
      SKYSHARP_COLUMN(psf_g2, "1", "The PSF's g2"),
      SKYSHARP_COLUMN(masked_fraction, "1", "The missing share of the pixels around the object"),
      SKYSHARP_COLUMN(neighbour_light, "1", "The share of the light on it that was not its own"),
      SKYSHARP_COLUMN(window, "pixel", "The longer side of the window that was restored"),
      SKYSHARP_COLUMN(iterations, "1", "Those that an iterative method took, and otherwise 0"),
      SKYSHARP_COLUMN(stamp_checksum, "1", "The low 32 bits of the XXH3 hash of its saved stamp"),
      SKYSHARP_SHEAR_COLUMN(g1, "1", "The uncalibrated shear estimate along the x axis"),
      SKYSHARP_SHEAR_COLUMN(g2, "1", "The same along the diagonal x = y"),
      SKYSHARP_SHEAR_COLUMN(r11, "1", "The response of shear_g1 to a shear g1"),
      SKYSHARP_SHEAR_COLUMN(r12, "1", "The response of shear_g1 to a shear g2"),
      SKYSHARP_SHEAR_COLUMN(r21, "1", "The response of shear_g2 to a shear g1"),
      SKYSHARP_SHEAR_COLUMN(r22, "1", "The response of shear_g2 to a shear g2"),
      SKYSHARP_SHEAR_COLUMN(snr, "1", "The SNR in the image that shear_g1 was measured in"),
      SKYSHARP_SHEAR_COLUMN(snr_1p, "1", "shear_snr after a shear g1 of +0.01"),
      SKYSHARP_SHEAR_COLUMN(snr_1m, "1", "shear_snr after a shear g1 of -0.01"),
      SKYSHARP_SHEAR_COLUMN(snr_2p, "1", "shear_snr after a shear g2 of +0.01"),
      SKYSHARP_SHEAR_COLUMN(snr_2m, "1", "shear_snr after a shear g2 of -0.01"),
      SKYSHARP_SHEAR_COLUMN(size, "pixel", "The size in the image that shear_g1 was measured in"),
      SKYSHARP_SHEAR_COLUMN(size_1p, "pixel", "shear_size after a shear g1 of +0.01"),
      SKYSHARP_SHEAR_COLUMN(size_1m, "pixel", "shear_size after a shear g1 of -0.01"),
      SKYSHARP_SHEAR_COLUMN(size_2p, "pixel", "shear_size after a shear g2 of +0.01"),
      SKYSHARP_SHEAR_COLUMN(size_2m, "pixel", "shear_size after a shear g2 of -0.01"),
  };
  constexpr std::size_t kShearColumns = sizeof(ShearColumns) / sizeof(float);
  return std::span(kColumns).first(kColumns.size() - (shear ? 0 : kShearColumns));
}

}  // namespace

Schema schema_of_rows(bool shear) {
  Schema schema;
  for (const Member& member : members(shear))
    schema.add({member.name, member.type, member.unit, member.description});
  return schema;
}

void store(const Row& row, bool shear, Record record) {
  std::byte* next = record.bytes().data();
  for (const Member& member : members(shear)) {
    next = std::copy_n(reinterpret_cast<const std::byte*>(&row) + member.offset,
                       size_of(member.type), next);
  }
}

}  // namespace skysharp::pipeline
