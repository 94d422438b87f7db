#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct VerifySettings {
  std::vector<Path> inputs;
  bool accept_gaps = false;

  Options options();
};

/// Checks that outputs are complete, and that every byte is as it was written.
Outcome verify(const parallel::World& world, const VerifySettings& settings);

}  // namespace skysharp::commands
