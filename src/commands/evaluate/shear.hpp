#pragma once

#include "commands/evaluate/evaluate.hpp"
#include "commands/shared/result_table.hpp"

namespace skysharp::commands {

/// The mean shear of all the outputs' objects together, and its bias if the truth is known.
ResultTable evaluate_shear(const EvaluateSettings& settings);

}  // namespace skysharp::commands
