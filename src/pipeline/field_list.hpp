#pragma once

#include <vector>

#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

/// The fields of a run, each with one image and the files that go with it: from [[field]] tables
/// and a field table, with file patterns and multi-CCD files expanded. Throws InputError.
std::vector<survey::FieldSettings> list_fields(const RunSettings& settings);

}  // namespace skysharp::pipeline
