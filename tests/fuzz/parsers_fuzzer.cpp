#include <cstdint>

#include "io/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  skysharp::testing::exercise_parsers({data, data + size});
  return 0;
}
