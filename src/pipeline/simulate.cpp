#include "skysharp/pipeline/simulate.hpp"

#include <fmt/format.h>

#include "simulate_planet.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/first_error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/io/fits_writer.hpp"
#include "skysharp/math/noise.hpp"
#include "skysharp/sim/field.hpp"
#include "skysharp/sim/psf.hpp"
#include "sources.hpp"

namespace skysharp::pipeline {

Options SimulateSettings::options() {
  Options all = sources.after({
      {"output", &output, "The folder to write into"},
      Option{"kind", &kind,
             "A whole field, stamps of one galaxy each, stamps as varied as in training, or a "
             "planet through adaptive optics"}
          .one_of({"field", "stamps", "training", "planet"}),
      {"count", &count, "The number of objects", {1, 1e8}},
      {"stamp-size",
       &stamp_size,
       "The side of the stamps and of the truth",
       {16, kLargestStamp},
       "pixel"},
      {"width", &width, "The field's width", {32, 40'000}, "pixel"},
      {"height", &height, "The field's height", {32, 40'000}, "pixel"},
      Option{"telescope", &telescope, "Seeing, or diffraction"}.one_of({"ground", "space"}),
      {"fwhm", &fwhm, "The PSF's FWHM, about which it varies by 10%", {1.2, 12}, "pixel"},
      {"snr-min", &snr_min, "The lowest SNR", {0.01, 1e6}},
      {"snr-max", &snr_max, "The highest SNR", {0.01, 1e6}},
      {"shear",
       &shear,
       "A shear g1 for a field, whose galaxies then come in pairs a quarter turn apart",
       {-0.2, 0.2}},
      {"spacing",
       &spacing,
       "Set a field's objects on a grid of this step; 0 scatters them",
       {0, 1000},
       "pixel"},
      {"seed", &seed, "Fixes everything that is drawn"},
      threads_option(threads),
      overwrite_option(overwrite),
  });
  std::ranges::move(planet.options(), std::back_inserter(all));
  return all;
}

namespace {

constexpr float kSkyLevel = 100;
constexpr const char* kShearOptions = "shear = true\ncopy-columns = [\"TRUE_G1\", \"TRUE_G2\"]\n";

/// Draws on threads, and hands the results to `keep` one at a time, in order.
template <class Draw, class Keep>
void draw_in_order(std::int64_t count, int threads, Draw draw, Keep keep) {
  FirstError error;
#pragma omp parallel for ordered num_threads(threads) schedule(static, 1)
  for (std::int64_t i = 0; i < count; ++i) {
    decltype(draw(i)) drawn;
    if (!error.failed()) error.guard([&] { drawn = draw(i); });
#pragma omp ordered
    if (!error.failed()) error.guard([&] { keep(i, drawn); });
  }
  error.rethrow();
}

class CubeWriter : public io::FitsWriter {
 public:
  CubeWriter(const Path& path, Index side, std::int64_t planes) : FitsWriter(path) {
    add_image({side, side, planes});
  }
  void write(std::int64_t plane, const Image& pixels) {
    write_pixels(plane * pixels.size(), pixels);
  }
};

void write_stamps(const SimulateSettings& settings, int threads) {
  const Sources own(settings.sources);
  CubeWriter observed(settings.output / "observed.fits", settings.stamp_size, settings.count);
  CubeWriter psfs(settings.output / "psf.fits", sim::kPsfSize, settings.count);
  CubeWriter truth(settings.output / "truth.fits", settings.stamp_size, settings.count);
  std::vector<double> snrs(settings.count);
  draw_in_order(
      settings.count, threads,
      [&](std::int64_t i) {
        Random random(settings.seed, i, Purpose::object);
        const double fwhm = settings.fwhm * random.uniform(0.9, 1.1);
        const Image psf = !own.psfs.empty()               ? own.psfs[random() % own.psfs.size()]
                          : settings.telescope == "space" ? sim::draw_space_psf(random, fwhm)
                                                          : sim::draw_ground_psf(random, fwhm);
        snrs[i] = random.log_uniform(settings.snr_min, settings.snr_max);
        return settings.kind == "stamps"
                   ? sim::draw_galaxy_scene(random, settings.stamp_size, psf, snrs[i], own.galaxies)
                   : sim::draw_varied_scene(random, settings.stamp_size, psf, snrs[i]);
      },
      [&](std::int64_t i, const sim::Scene& scene) {
        observed.write(i, scene.observation.pixels);
        psfs.write(i, scene.observation.psf);
        truth.write(i, scene.truth);
      });
  truth.add_table("OBJECTS", settings.count, {{"SNR", snrs}});
  for (CubeWriter* cube : {&observed, &psfs, &truth}) cube->finish();
  io::write_all(settings.output / "run.toml", "stamps = \"observed.fits\"\npsf = \"psf.fits\"\n");
}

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
  truth.add_table("OBJECTS", settings.count, {{"SNR", columns["SNR"]}});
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

}  // namespace

Outcome simulate(const parallel::World& world, const SimulateSettings& settings) {
  const int threads = world.threads(settings.threads);
  world.on_root([&] {
    if (settings.output.empty()) throw InputError("simulate needs --output");
    if (settings.snr_min > settings.snr_max) throw InputError("snr-min may not exceed snr-max");
    if (!settings.sources.galaxies.empty() && settings.kind != "stamps")
      throw InputError(settings.sources.galaxies, "real galaxies need --kind stamps");
    if (!settings.sources.psf.empty() && (settings.kind == "field" || settings.kind == "planet"))
      throw InputError(settings.sources.psf,
                       "a " + settings.kind + " is drawn with a PSF of its own; use --kind stamps");
    if (settings.kind != "field" && (settings.shear != 0 || settings.spacing > 0))
      throw InputError("shear and spacing need --kind field");
    if (const Index side = settings.spacing;
        side > 0 && (settings.width / side) * (settings.height / side) < settings.count) {
      throw InputError("the field is too small for so many objects at that spacing");
    }
    std::error_code error;
    create_directories(settings.output, error);
    if (error) throw InputError(settings.output, "cannot be made: " + error.message());
    for (const char* name : {"image.fits", "catalog.fits", "field.psf", "observed.fits", "psf.fits",
                             "truth.fits", "run.toml"}) {
      io::require_output(settings.output / name, settings.overwrite);
    }
    if (settings.kind == "planet") {
      write_planet(settings);
      return fmt::print(
          "Simulated a planet; to restore it: skysharp restore {} --output OUT.fits\n",
          (settings.output / "run.toml").string());
    }
    (settings.kind == "field" ? write_field : write_stamps)(settings, threads);
    fmt::print("Simulated {} objects; to restore them: skysharp run {} --output OUT.h5\n",
               settings.count, (settings.output / "run.toml").string());
  });
  return Outcome::complete;
}

}  // namespace skysharp::pipeline
