#pragma once

#include "cli/arguments.hpp"

namespace skysharp::cli {

/// An option's line in --help.
std::string describe(const Option& option);

/// Every option of every command, as the Markdown of docs/options.md.
std::string reference(const std::vector<Command>& commands);

}  // namespace skysharp::cli
