#pragma once

#include "choice.hpp"

namespace skysharp::pipeline {

// Each returns the number of rows that it wrote.

std::int64_t write_fits_table(Choice& choice, const Path& path);
std::int64_t write_csv_table(Choice& choice, const Path& path);

}  // namespace skysharp::pipeline
