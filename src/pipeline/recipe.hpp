#pragma once

#include "processor.hpp"
#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

/// Reads the model, and fills in the settings that the method decides. Throws InputError.
Recipe make_recipe(RunSettings& settings);

}  // namespace skysharp::pipeline
