#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>

#include <fitsio.h>

namespace skysharp::io {

/// Compressed images cannot be read as TLONGLONG.
static_assert(std::is_same_v<std::int64_t, long>);
template <class Value>
inline constexpr int kFitsType = std::is_same_v<Value, float>    ? TFLOAT
                                 : std::is_same_v<Value, double> ? TDOUBLE
                                                                 : TLONG;

inline std::string fits_message(int status) {
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  fits_clear_errmsg();
  return text.data();
}

/// Why a file could not be read. A damaged header often shows as a request for absurd memory.
inline std::string fits_failure(const std::string& action, int status) {
  if (status == MEMORY_ALLOCATION) return "is damaged: cannot " + action;
  const bool damaged =
      status == END_OF_FILE || status == READ_ERROR || status == DATA_DECOMPRESSION_ERR;
  return (damaged ? "is truncated or damaged: cannot " : "cannot ") + action + ": " +
         fits_message(status);
}

}  // namespace skysharp::io
