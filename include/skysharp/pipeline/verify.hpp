#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"

namespace skysharp::pipeline {

struct VerifySettings {
  std::vector<Path> inputs;
  bool accept_gaps = false;

  Options options();
};

/// Checks that outputs are complete, and that every byte is as it was written.
Outcome verify(const parallel::World& world, const VerifySettings& settings);

}  // namespace skysharp::pipeline
