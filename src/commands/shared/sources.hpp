#pragma once

#include <vector>

#include "commands/shared/source_settings.hpp"
#include "sim/simulated_stamp.hpp"

namespace skysharp::commands {

/// PSFs are read or drawn once and reused, since optics take longer than a galaxy.
inline constexpr std::int64_t kMostPsfs = 2048;

/// What the settings name. Where they name nothing, the member is empty.
struct Sources {
  /// Throws InputError.
  explicit Sources(const SourceSettings& settings);

  sim::GalaxySource galaxies;
  std::vector<Image> psfs;
};

}  // namespace skysharp::commands
