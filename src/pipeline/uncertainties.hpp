#pragma once

#include "row.hpp"
#include "skysharp/measure/shape.hpp"
#include "skysharp/methods/method.hpp"

namespace skysharp::pipeline {

/// Sets the errors of a row's size and ellipticity. `restored` is in units of the problem's sigma.
void measure_errors(const methods::Method& method, const methods::Problem& problem,
                    const Image& restored, const measure::Shape& shape, double target_sigma,
                    Row& row);

}  // namespace skysharp::pipeline
