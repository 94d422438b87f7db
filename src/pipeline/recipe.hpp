#pragma once

#include "processor.hpp"
#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

/// Reads the model, and sets its path if that was left to the default. Throws InputError.
Recipe make_recipe(RunSettings& settings);

}  // namespace skysharp::pipeline
