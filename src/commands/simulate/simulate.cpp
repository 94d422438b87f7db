#include "commands/simulate/simulate.hpp"

#include <list>

#include <fmt/format.h>

#include "commands/simulate/simulations.hpp"
#include "core/limits.hpp"
#include "io/claim.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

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
  all.append_range(planet.options());
  return all;
}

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
    std::list<io::Claim> claims;
    for (const char* name : {"image.fits", "catalog.fits", "field.psf", "observed.fits", "psf.fits",
                             "truth.fits", "run.toml"}) {
      claims.emplace_back(settings.output / name, settings.overwrite, settings.sources.files());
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

}  // namespace skysharp::commands
