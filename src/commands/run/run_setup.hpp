// What a run and a dry run both do before the work.

#pragma once

#include "commands/run/output/staging.hpp"
#include "process/processor.hpp"

namespace skysharp::commands {

/// Throws InputError unless the output and the mosaic could be written, given `--overwrite`.
void check_outputs(const RunSettings& settings, const std::vector<Path>& inputs);
/// Throws the first field's error if the whole survey has no other.
void require_some_field(const Plan& plan, const RunSettings& settings);
/// Also tells `processing` the size of the stamps.
Staging prepare_staging(const Plan& plan, const RunSettings& settings,
                        process::Settings& processing);
void name_unreadable(const Plan& plan);
void announce(const Plan& plan, const RunSettings& settings, int ranks, int threads);

}  // namespace skysharp::commands
