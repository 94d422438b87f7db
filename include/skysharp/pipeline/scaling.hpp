#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"

namespace skysharp::pipeline {

struct ScalingSettings {
  std::vector<Path> inputs;
  Path output;
  bool overwrite = false;

  Options options();
};

/// Compares the objects a second of runs on different numbers of cores, which serves both strong
/// and weak scaling.
Outcome scaling(const parallel::World& world, const ScalingSettings& settings);

}  // namespace skysharp::pipeline
