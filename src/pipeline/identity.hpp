// What makes two jobs the same run.

#pragma once

#include "plan.hpp"
#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

/// `survey` lists the fields of all parts. Inputs are known by their names, sizes and times of
/// change, since they are too large to read.
Fingerprint make_fingerprint(RunSettings& settings, std::vector<survey::FieldSettings> survey,
                             const Plan& plan, const std::string& model_checksum);

/// What the parts of one survey share of their stored fingerprints.
Fingerprint survey_fingerprint(const std::string& stored);

}  // namespace skysharp::pipeline
