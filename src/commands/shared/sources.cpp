#include "commands/shared/sources.hpp"

#include <memory>

#include "sim/psf.hpp"
#include "sim/real_galaxy.hpp"
#include "skysharp/core/error.hpp"
#include "survey/galaxy_library.hpp"
#include "survey/psf_files.hpp"

namespace skysharp::commands {
namespace {

/// The paper's brightest simulation. Below it, a galaxy's own noise would outweigh what is added.
constexpr double kLowestSnr = 100;
constexpr int kMostTries = 1000;

sim::GalaxySource real_galaxies(const SourceSettings& settings) {
  return [settings, library = std::make_shared<survey::GalaxyLibrary>(settings.galaxies)](
             Random& random, Index size, double row, double col) {
    for (int tries = 0; tries < kMostTries; ++tries) {
      auto [pixels, psf, pixel_scale, snr] = library->read(random() % library->size());
      if (!(snr >= kLowestSnr)) continue;
      pixels /= largest_magnitude(pixels);
      return sim::RealGalaxy{std::move(pixels), std::move(psf), pixel_scale / settings.pixel_scale}
          .draw(random, size, row, col);
    }
    throw InputError(settings.galaxies, "has almost no galaxies with an SNR of 100 or more");
  };
}

}  // namespace

Options SourceSettings::after(Options others) {
  others.insert(
      others.end(),
      {{"galaxies", &galaxies, "A GalSim RealGalaxyCatalog, for the stamps of one centred galaxy"},
       {"pixel-scale", &pixel_scale, "The pixels to draw those on", {0.01, 1}, "arcsec"},
       {"psf", &psf, "An image, cube or PSFEx model to take the PSFs from"},
       {"psf-sampling",
        &psf_sampling,
        "The width of that image's or cube's pixels",
        {0.01, 1},
        "pixel"}});
  return others;
}

std::vector<Path> SourceSettings::files() const {
  return {io::Location::parse(galaxies).file, io::Location::parse(psf).file};
}

Sources::Sources(const SourceSettings& settings) {
  if (!settings.galaxies.empty()) galaxies = real_galaxies(settings);
  if (!settings.psf.empty())
    psfs = survey::sample_psfs(settings.psf, settings.psf_sampling, kMostPsfs, sim::kPsfSize);
}

}  // namespace skysharp::commands
