#pragma once

#include <vector>

#include "plan.hpp"

namespace skysharp::pipeline {

struct LoadedUnit {
  std::int64_t unit;
  std::vector<survey::Entry> entries;
  survey::Field::Cutter cutter;
};

/// The cutter flags every object of a unit that is set aside, or that a survey cannot read.
LoadedUnit read_unit(const Plan& plan, FieldCache& fields, std::int64_t unit, bool set_aside);

}  // namespace skysharp::pipeline
