#pragma once

#include <vector>

#include "skysharp/pipeline/source_settings.hpp"
#include "skysharp/sim/scene.hpp"

namespace skysharp::pipeline {

/// PSFs are read or drawn once and reused, since optics take longer than a galaxy.
inline constexpr std::int64_t kMostPsfs = 2048;

/// What the settings name. Where they name nothing, the member is empty.
struct Sources {
  /// Throws InputError.
  explicit Sources(const SourceSettings& settings);

  sim::GalaxySource galaxies;
  std::vector<Image> psfs;
};

}  // namespace skysharp::pipeline
