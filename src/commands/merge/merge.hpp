#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct MergeSettings {
  std::vector<Path> inputs;
  Path output;
  bool accept_gaps = false;
  bool overwrite = false;

  Options options();
};

/// Joins all the parts of a survey. The tables are copied, and so are the stamps of very many.
Outcome merge(const parallel::World& world, const MergeSettings& settings);

}  // namespace skysharp::commands
