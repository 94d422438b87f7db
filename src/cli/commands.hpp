#pragma once

#include "cli/arguments.hpp"
#include "parallel/world.hpp"

namespace skysharp::cli {

/// Each command owns its settings, which its options point to.
std::vector<Command> all_commands(const parallel::World& world);

}  // namespace skysharp::cli
