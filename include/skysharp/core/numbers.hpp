#pragma once

#include <cstddef>
#include <limits>

namespace skysharp {

using Index = std::ptrdiff_t;

/// A pixel that was not observed, or a value that was not measured.
inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}

/// From 0 to size - 1, even for a negative index.
constexpr Index modulo(Index index, Index size) { return (index % size + size) % size; }

}  // namespace skysharp
