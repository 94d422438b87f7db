#pragma once

#include "row.hpp"
#include "skysharp/methods/method.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::pipeline {

/// Metacalibrates the restoration and the measurement together, for an object whose other columns
/// are set. `model` is its reconvolved restoration, in the observation's pixels and units.
ShearColumns measure_shear(const survey::Cutout& cutout, const Patch& model, const Row& row,
                           const methods::Restorer& restorer);

}  // namespace skysharp::pipeline
