#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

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

}  // namespace skysharp::commands
