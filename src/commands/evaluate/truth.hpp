// The truth of a simulation: a cube of stamps, whose FITS file may hold a table of the objects.

#pragma once

#include "results/output_file.hpp"

namespace skysharp::commands {

/// Empty if the file has no table, or its table no such column.
std::vector<double> true_column(const Path& truth, const std::string& name);

/// For each of the output's rows, which of the truth's `count` objects it is. Throws InputError if
/// they cannot be the same objects.
std::vector<std::int64_t> rows_in_truth(results::OutputFile& file, const Path& truth,
                                        std::int64_t count);

}  // namespace skysharp::commands
