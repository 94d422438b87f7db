#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"

namespace skysharp::pipeline {

struct ReportSettings {
  std::vector<Path> inputs;
  Path output;
  std::int64_t gallery = 6;
  Path folder;
  bool accept_gaps = false;
  bool overwrite = false;

  Options options();
};

/// Shows an output on one HTML page.
Outcome report(const parallel::World& world, const ReportSettings& settings);

}  // namespace skysharp::pipeline
