#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct ScalingSettings {
  std::vector<Path> inputs;
  Path output;
  bool overwrite = false;

  Options options();
};

/// Compares the objects a second of runs on different numbers of cores, which serves both strong
/// and weak scaling.
Outcome scaling(const parallel::World& world, const ScalingSettings& settings);

}  // namespace skysharp::commands
