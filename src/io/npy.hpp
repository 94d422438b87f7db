#pragma once

#include <string_view>

#include "io/planes.hpp"

namespace skysharp::io {

struct NpyHeader {
  std::size_t data_offset = 0;
  char kind = 'f';  ///< f, i or u
  std::size_t item_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// From the start of a file of `file_size` bytes. Throws InputError, naming `name`.
NpyHeader parse_npy_header(std::string_view start, std::size_t file_size, const std::string& name);
Planes open_npy(const Location& location);

}  // namespace skysharp::io
