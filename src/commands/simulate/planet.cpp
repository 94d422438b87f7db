#include "sim/planet.hpp"

#include <fmt/format.h>

#include "commands/simulate/simulations.hpp"
#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "math/fft.hpp"

namespace skysharp::commands {

Options PlanetSettings::options() {
  return {
      {"planet-size", &size, "planet: the side of the frames", {64, 8192}, "pixel"},
      {"frames", &frames, "planet: the number of frames", {1, 1000}},
      {"strehl", &strehl, "planet: the Strehl ratio of the frames", {0.05, 1}},
      {"calibrator-strehl",
       &calibrator_strehl,
       "planet: that of the PSF; 0 is the frames'",
       {0, 1}},
      {"read-noise",
       &read_noise,
       "planet: the sigma of a frame, whose truth peaks at 975",
       {0, 1e6}},
      {"gain", &gain, "planet: electrons per image unit; 0 adds no shot noise", {0, 1e6}},
  };
}

namespace {

void write_plain_image(const Path& path, const Image& pixels) {
  io::FitsWriter file(path);
  file.add_image({pixels.cols(), pixels.rows()});
  file.write_pixels(0, pixels);
  file.finish();
}

float detect(Random& random, float light, const PlanetSettings& planet) {
  if (planet.gain > 0 && light > 0) {
    const auto electrons = std::poisson_distribution<std::int64_t>(planet.gain * light)(random);
    light = static_cast<float>(static_cast<double>(electrons) / planet.gain);
  }
  return light + static_cast<float>(planet.read_noise) * random.normal();
}

}  // namespace

void write_planet(const SimulateSettings& settings) {
  constexpr Index kCalibratorFrames = 10;
  const PlanetSettings& planet = settings.planet;
  const Index psf_size = std::min<Index>(151, planet.size / 2 | 1);
  Random scene(settings.seed, 0, Purpose::object);
  const Image truth = sim::draw_planet(scene, planet.size);
  const sim::AdaptiveOptics telescope(scene);
  write_plain_image(settings.output / "truth.fits", truth);

  Random calibration(settings.seed, 0, Purpose::psf);
  Image calibrator = Image::Zero(psf_size, psf_size);
  for (const Image& psf : telescope.expose(
           calibration, planet.calibrator_strehl > 0 ? planet.calibrator_strehl : planet.strehl,
           kCalibratorFrames, psf_size))
    calibrator += psf / kCalibratorFrames;
  write_plain_image(settings.output / "psf.fits", calibrator);

  const Index side = round_up(planet.size + psf_size, 256);
  const math::Spectrum sky = math::fft(cut(truth, {0, 0, side, side}));
  io::FitsWriter observed(settings.output / "observed.fits");
  observed.add_image({planet.size, planet.size, planet.frames});
  Random weather(settings.seed, 1, Purpose::psf);
  Random detector(settings.seed, 0, Purpose::sky_noise);
  for (Index frame = 0;
       const Image& psf : telescope.expose(weather, planet.strehl, planet.frames, psf_size)) {
    Image pixels =
        cut(math::inverse_fft(sky * math::transfer_function(psf, side, side)), Box::of(truth));
    for (Index i = 0; i < pixels.size(); ++i) pixels(i) = detect(detector, pixels(i), planet);
    observed.write_pixels(frame++ * truth.size(), std::move(pixels));
  }
  observed.finish();
  io::write_all(settings.output / "run.toml",
                fmt::format("inputs = [\"observed.fits\"]\npsf = \"psf.fits\"\nread-noise = {}\n"
                            "gain = {}\nshot-noise = \"{}\"\n",
                            planet.read_noise, planet.gain, planet.gain > 0 ? "on" : "off"));
}

}  // namespace skysharp::commands
