#pragma once

#include "commands/run/output/staging.hpp"
#include "results/format.hpp"

namespace skysharp::commands {

/// Creates every dataset of a run's output.
void create_layout(io::Hdf5File& file, const Plan& plan, const Staging& staging,
                   const results::Provenance& provenance);

}  // namespace skysharp::commands
