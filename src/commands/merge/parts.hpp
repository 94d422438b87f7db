#pragma once

#include <vector>

#include "skysharp/core/path.hpp"

namespace skysharp::commands {

/// Throws InputError unless the files are all the parts of one survey, each once, and were made
/// from the same versions of the files that they share. Returns them in order.
std::vector<Path> parts_in_order(const std::vector<Path>& paths, bool gaps_accepted);

}  // namespace skysharp::commands
