#pragma once

#include "commands/run/planning/plan.hpp"
#include "io/hdf5.hpp"

namespace skysharp::commands {

/// Compares each field's stars, in a complete table, with its PSF model. It stores the findings,
/// and warns of each field whose stars are not the size of its model. One galaxy cannot reveal a
/// wrong PSF, which looks like a change of its size.
void check_psfs(io::Hdf5File& results, const Plan& plan);

}  // namespace skysharp::commands
