#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "skysharp/core/image.hpp"
#include "skysharp/io/fits.hpp"
#include "skysharp/io/location.hpp"

namespace skysharp::io {

/// Small images of one size, in a FITS or npy file. A single image is a cube of one plane.
struct Cube {
  std::string name;
  std::int64_t planes = 0;
  Index rows = 0;
  Index cols = 0;
  /// Not for use by threads.
  std::function<Image(std::int64_t plane)> read;
};

/// Throws InputError.
Cube open_cube(const Location& location);
Cube cube_in(const FitsHdu& hdu);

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
Cube open_npy(const Path& file);

}  // namespace skysharp::io
