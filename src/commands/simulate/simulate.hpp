#pragma once

#include "commands/outcome.hpp"
#include "commands/shared/source_settings.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct PlanetSettings {
  std::int64_t size = 512;
  std::int64_t frames = 2;
  double strehl = 0.53;
  double calibrator_strehl = 0;
  double read_noise = 10;
  double gain = 0;

  Options options();
};

struct SimulateSettings {
  Path output;
  std::string kind = "field";
  std::int64_t count = 1000;
  std::int64_t stamp_size = 64;
  std::int64_t width = 2048;
  std::int64_t height = 2048;
  std::string telescope = "ground";
  double fwhm = 3.5;
  double snr_min = 15;
  double snr_max = 500;
  SourceSettings sources;
  double shear = 0;
  std::int64_t spacing = 0;
  PlanetSettings planet;
  std::int64_t seed = 1;
  std::int64_t threads = 0;
  bool overwrite = false;

  Options options();
};

/// Writes simulated inputs for `run` or `restore`, with their truth and a run.toml, into a folder.
Outcome simulate(const parallel::World& world, const SimulateSettings& settings);

}  // namespace skysharp::commands
