#include "sim/field.hpp"

#include <map>

#include <fmt/format.h>

#include "commands/simulate/simulations.hpp"
#include "core/limits.hpp"
#include "io/files.hpp"
#include "math/noise.hpp"
#include "sim/psf.hpp"

namespace skysharp::commands {

namespace {

constexpr float kSkyLevel = 100;
constexpr const char* kShearOptions = "shear = true\ncopy-columns = [\"TRUE_G1\", \"TRUE_G2\"]\n";

/// PSFEx's terms of degree 2 are 1, x, x^2, y, xy and y^2.
void write_psfex(const Path& path, const sim::Field& field, const SimulateSettings& settings) {
  const std::array<Image, 4>& terms = field.psf_terms();
  const Image none = 0 * terms[0];
  std::vector<float> mask;
  for (const Image& term : {terms[0], terms[1], none, terms[2], terms[3], none}) {
    mask.insert(mask.end(), term.data(), term.data() + term.size());
  }
  io::FitsWriter file(path);
  file.add_table("PSF_DATA", 1, {{"PSF_MASK", mask}});
  file.set("TDIM1", fmt::format("({0}, {0}, 6)", sim::kPsfSize));
  for (const auto& [keyword, value] :
       std::initializer_list<std::pair<const char*, std::int64_t>>{{"POLNAXIS", 2},
                                                                   {"POLNGRP", 1},
                                                                   {"POLDEG1", 2},
                                                                   {"POLGRP1", 1},
                                                                   {"POLGRP2", 1},
                                                                   {"POLZERO1", 0},
                                                                   {"POLZERO2", 0},
                                                                   {"POLSCAL1", settings.width},
                                                                   {"POLSCAL2", settings.height},
                                                                   {"PSFNAXIS", 3},
                                                                   {"PSFAXIS1", sim::kPsfSize},
                                                                   {"PSFAXIS2", sim::kPsfSize},
                                                                   {"PSFAXIS3", 6}}) {
    file.set(keyword, value);
  }
  file.set("POLNAME1", "X_IMAGE");
  file.set("POLNAME2", "Y_IMAGE");
  file.set("PSF_SAMP", 1.);
  file.finish();
}

void write_image(const Path& path, Image pixels, std::int64_t seed) {
  io::FitsWriter file(path);
  file.add_image({pixels.cols(), pixels.rows()});
  file.set("CTYPE1", "RA---TAN");
  file.set("CTYPE2", "DEC--TAN");
  constexpr double kPixelScale = 0.2 / 3600;
  for (const auto& [keyword, value] :
       std::initializer_list<std::pair<const char*, double>>{{"CRPIX1", 1},
                                                             {"CRPIX2", 1},
                                                             {"CRVAL1", 150},
                                                             {"CRVAL2", 2},
                                                             {"CD1_1", -kPixelScale},
                                                             {"CD2_2", kPixelScale}}) {
    file.set(keyword, value);
  }
  for (Index row = 0; row < pixels.rows(); ++row) {
    Random random(seed, row, Purpose::sky_noise);
    file.write_pixels(row * pixels.cols(),
                      pixels.row(row) + kSkyLevel + math::white_noise(random, 1, pixels.cols()));
  }
  file.finish();
}

}  // namespace

void write_field(const SimulateSettings& settings, int threads) {
  const sim::Field field({settings.height, settings.width, settings.snr_min, settings.snr_max,
                          settings.fwhm, settings.telescope == "space", settings.seed,
                          settings.shear, settings.spacing});
  Image image = Image::Zero(settings.height, settings.width);
  CubeWriter truth(settings.output / "truth.fits", settings.stamp_size, settings.count);
  std::map<std::string, std::vector<double>> columns;
  std::vector<std::int64_t> numbers;
  std::vector<std::int64_t> stars;
  draw_in_order(
      settings.count, threads, [&](std::int64_t i) { return field.draw(i); },
      [&](std::int64_t i, const sim::Field::Object& object) {
        add_overlap(image, Box::of(image), object.observed.pixels, object.observed.box);
        truth.write(
            i, object.truth.in(object.truth.box.resized(settings.stamp_size, settings.stamp_size)));
        numbers.push_back(i + 1);
        stars.push_back(object.star ? 1 : 0);
        columns["X_IMAGE"].push_back(object.x);
        columns["Y_IMAGE"].push_back(object.y);
        columns["SNR"].push_back(object.snr);
        columns["FLUX"].push_back(object.flux);
        columns["TRUE_G1"].push_back(settings.shear);
        columns["TRUE_G2"].push_back(0);
      });
  truth.add_table(
      "OBJECTS", settings.count,
      {{"SNR", columns["SNR"]}, {"X_IMAGE", columns["X_IMAGE"]}, {"Y_IMAGE", columns["Y_IMAGE"]}});
  truth.finish();
  write_image(settings.output / "image.fits", std::move(image), settings.seed);
  write_psfex(settings.output / "field.psf", field, settings);

  std::vector<io::FitsWriter::Column> table{{"NUMBER", numbers}, {"STAR", stars}};
  for (const auto& [name, values] : columns) table.push_back({name, values});
  io::FitsWriter catalog(settings.output / "catalog.fits");
  catalog.add_table("OBJECTS", settings.count, table);
  catalog.finish();
  io::write_all(settings.output / "run.toml",
                fmt::format("image = \"image.fits\"\ncatalog = \"catalog.fits\"\npsf = "
                            "\"field.psf\"\nstamp-size = {}\n{}",
                            std::min(settings.stamp_size, kLargestWindow),
                            settings.shear == 0 ? "" : kShearOptions));
}

}  // namespace skysharp::commands
