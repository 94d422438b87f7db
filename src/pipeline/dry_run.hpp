#pragma once

#include "plan.hpp"
#include "processor.hpp"

namespace skysharp::pipeline {

/// Prints the object count, the output's size, and the time that a sample of the units suggests.
void print_estimate(const Plan& plan, FieldCache& fields, const Recipe& recipe, int cores);

}  // namespace skysharp::pipeline
