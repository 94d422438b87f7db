#pragma once

#include <string>

#include "core/options.hpp"

namespace skysharp::io {

/// An open file or folder.
class Descriptor {
 public:
  /// `flags` are those of open(2). After a failure it is false, and errno says why.
  Descriptor(const Path& path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }
  /// A short, plain name for it. Libraries limit the length of names, and read syntax into them:
  /// MPI-IO into colons, and CFITSIO into blanks and tildes.
  [[nodiscard]] Path alias() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_;
};

}  // namespace skysharp::io
