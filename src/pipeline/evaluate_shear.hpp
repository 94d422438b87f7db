#pragma once

#include "result_table.hpp"
#include "skysharp/pipeline/evaluate.hpp"

namespace skysharp::pipeline {

/// The mean shear of all the outputs' objects together, and its bias if the truth is known.
ResultTable evaluate_shear(const EvaluateSettings& settings);

}  // namespace skysharp::pipeline
