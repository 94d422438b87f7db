#pragma once

#include <cstdint>

namespace skysharp::commands {

/// How a command ended, as its exit status.
enum class Outcome : std::uint8_t { complete = 0, failed = 1, bad_input = 2, stopped = 75 };

}  // namespace skysharp::commands
