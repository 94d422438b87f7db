#pragma once

#include "commands/run/work/worker_pool.hpp"

namespace skysharp::commands {

/// Called before each round. It may leave some of the pending units for later rounds, and returns
/// the time that it took.
using Preparation = std::function<Timings(std::vector<parallel::Run>& pending)>;

/// Works in rounds that each end with a checkpoint. A signal or the time limit throws Stopped after
/// one, and too many failures throw an error.
void work_in_rounds(const parallel::World& world, const RunSettings& settings, const Plan& plan,
                    const Preparation& prepare, WorkerPool& workers, Pass& pass);

}  // namespace skysharp::commands
