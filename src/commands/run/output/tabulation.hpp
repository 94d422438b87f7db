// From rows in the order of their units to rows in the order of the input.

#pragma once

#include <functional>

#include "commands/run/output/copier.hpp"

namespace skysharp::commands {

/// Divides the rows into batches that each hold whole units, with no row between them left out.
/// Returns where they start, and then the number of rows.
std::vector<std::int64_t> batch_starts(const Plan& plan);

/// Orders a batch that starts at row `first`. A row whose object is unknown has had no stamp
/// written yet, so it goes to `write_stamp` once it has its place.
Table in_input_order(Table& staged, std::int64_t first, const Plan& plan, const Staging& staging,
                     Copier& copier, const std::function<void(UnitResults)>& write_stamp);

}  // namespace skysharp::commands
