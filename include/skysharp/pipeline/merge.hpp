#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"

namespace skysharp::pipeline {

struct MergeSettings {
  std::vector<Path> inputs;
  Path output;
  bool overwrite = false;

  Options options();
};

/// Joins all the parts of a survey. The tables are copied, and the stamps stay in the parts.
Outcome merge(const parallel::World& world, const MergeSettings& settings);

}  // namespace skysharp::pipeline
