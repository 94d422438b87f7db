#pragma once

#include "commands/evaluate/evaluate.hpp"
#include "commands/shared/result_table.hpp"

namespace skysharp::commands {

/// The quartiles of each output's pixel and ellipticity errors by SNR, and its time.
ResultTable evaluate_stamps(const EvaluateSettings& settings);

}  // namespace skysharp::commands
