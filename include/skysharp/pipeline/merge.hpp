#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"

namespace skysharp::pipeline {

struct MergeSettings {
  std::vector<Path> inputs;
  Path output;
  bool accept_gaps = false;
  bool overwrite = false;

  Options options();
};

/// Joins all the parts of a survey. The tables are copied, and so are the stamps of very many.
Outcome merge(const parallel::World& world, const MergeSettings& settings);

}  // namespace skysharp::pipeline
