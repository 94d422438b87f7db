#pragma once

#include "commands/export/row_selection.hpp"

namespace skysharp::commands {

// Each returns the number of rows that it wrote.

std::int64_t write_fits_table(RowSelection& selection, const Path& path);
std::int64_t write_csv_table(RowSelection& selection, const Path& path);

}  // namespace skysharp::commands
