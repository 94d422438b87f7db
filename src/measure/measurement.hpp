#pragma once

#include <functional>
#include <vector>

#include "core/table.hpp"
#include "measure/restoration.hpp"

namespace skysharp::measure {

/// A fainter object's size is too noisy to show that it is a star.
inline constexpr float kFaintestStar = 50;

/// Sets its own columns of a row, and returns the flags that it raises. What it leaves is NaN.
///
/// Each is returned by a function `Measurement NAME(Schema&)` that adds those columns, in the file
/// columns/NAME.cpp, and has a line in measurement.cpp.
using Measurement = std::function<Flags(const Restoration& object, Record row)>;

/// Adds the columns of all.
std::vector<Measurement> all_measurements(Schema& schema);

}  // namespace skysharp::measure
