#include "commands/shared/sources.hpp"
#include "commands/simulate/simulations.hpp"
#include "io/files.hpp"
#include "sim/psf.hpp"

namespace skysharp::commands {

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
                   ? sim::draw_galaxy_stamp(random, settings.stamp_size, psf, snrs[i], own.galaxies)
                   : sim::draw_varied_stamp(random, settings.stamp_size, psf, snrs[i]);
      },
      [&](std::int64_t i, const sim::SimulatedStamp& scene) {
        observed.write(i, scene.stamp.pixels);
        psfs.write(i, scene.stamp.psf);
        truth.write(i, scene.truth);
      });
  truth.add_table("OBJECTS", settings.count, {{"SNR", snrs}});
  for (CubeWriter* cube : {&observed, &psfs, &truth}) cube->finish();
  io::write_all(settings.output / "run.toml", "stamps = \"observed.fits\"\npsf = \"psf.fits\"\n");
}

}  // namespace skysharp::commands
