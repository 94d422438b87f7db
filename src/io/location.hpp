#pragma once

#include <optional>
#include <string>

#include "core/options.hpp"

namespace skysharp::io {

/// A file and a part of it, written as CFITSIO does: `file.fits[SCI]`, `file.fits[2]`, and
/// `file.fits[SCI][*,*,3]` for the third plane of a cube.
struct Location {
  Path file;
  std::string extension{};              ///< a number, NAME, NAME,VERSION or a pattern with `*`
  std::optional<std::int64_t> plane{};  ///< from 0

  /// Throws InputError for a part that it cannot read.
  static Location parse(const Path& written);
  [[nodiscard]] std::string text() const;
};

}  // namespace skysharp::io
