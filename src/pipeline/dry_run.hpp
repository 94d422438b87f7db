#pragma once

#include "processor.hpp"
#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

/// Checks every input, and prints the object count, the output's size, and the time that a sample
/// of the units suggests. It writes nothing.
Outcome dry_run(const parallel::World& world, const RunSettings& settings, Recipe recipe);

}  // namespace skysharp::pipeline
