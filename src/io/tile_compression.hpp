#pragma once

#include <string>
#include <vector>

#include "io/cfitsio.hpp"

namespace skysharp::io {

// These look in the current HDU's tile-compressed image for the damage that would make CFITSIO
// write outside its buffers or never return, which no trap can undo. Each says what is wrong, or
// nothing.

std::string header_fault(fitsfile* handle);
/// In the tiles that hold the pixels from `first` to `last`, but for those that are `checked`.
std::string tile_fault(fitsfile* handle, std::int64_t first, std::int64_t last,
                       std::vector<bool>& checked);

/// Also true if it has none.
bool matches_datasum(fitsfile* handle);

}  // namespace skysharp::io
