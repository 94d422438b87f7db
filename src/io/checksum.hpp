// Telling whether files are still the same.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/checksum.hpp"
#include "io/location.hpp"

namespace skysharp::io {

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};
/// Of all but the `skipped` bytes.
std::uint64_t file_checksum(const Path& file, std::vector<ByteRange> skipped);

/// A hash of the file's inode, size and times, which costs no reading. It changes with every write
/// or replacement, even one that sets the time back, but also with a harmless copy or chmod. It is
/// 0 if there is no such file.
std::uint64_t signature(const Path& file);

/// What an input is known by, wherever it lies: its checksum, or for a file over 32 MiB that of its
/// size, its time of change and 32 MiB from all over it. Throws InputError.
std::string identify(const Path& file);
/// The same, with the extension and the plane.
std::string identify(Location location);

}  // namespace skysharp::io
