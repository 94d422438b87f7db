// The options on the strength of a penalty, which several methods share.

#pragma once

#include "methods/parameter.hpp"
#include "sky/likelihood.hpp"

namespace skysharp::methods {

Parameter<std::string> lambda_rule();
Parameter<double> lambda_multiplier();
LambdaChoice lambda_choice(const Arguments& arguments);

}  // namespace skysharp::methods
