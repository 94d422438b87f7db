#pragma once

#include "result_table.hpp"
#include "skysharp/pipeline/evaluate.hpp"

namespace skysharp::pipeline {

/// The quartiles of each output's pixel and ellipticity errors by SNR, and its time.
ResultTable evaluate_stamps(const EvaluateSettings& settings);

}  // namespace skysharp::pipeline
