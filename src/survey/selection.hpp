#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/table_reader.hpp"

namespace skysharp::survey {

/// The rows that pass comparisons joined by &&, such as `FLAGS < 4 && SNR >= 10`; all rows if
/// there are none. `FLAGS & 4 == 0` tests bits. NaN fails every comparison. Throws InputError.
std::vector<std::int64_t> select_rows(const io::TableReader& table, std::string_view selection);

}  // namespace skysharp::survey
