#pragma once

#include "commands/run/run.hpp"
#include "process/processor.hpp"

namespace skysharp::commands {

/// Checks every input, and prints the object count, the output's size, and the time that a sample
/// of the units suggests. It writes nothing.
Outcome dry_run(const parallel::World& world, const RunSettings& settings,
                process::Settings processing);

}  // namespace skysharp::commands
