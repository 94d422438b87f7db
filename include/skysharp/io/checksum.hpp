// Telling whether bytes, or files, are still the same.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skysharp/io/location.hpp"

namespace skysharp::io {

/// XXH3.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);
std::uint64_t checksum(std::string_view text, std::uint64_t seed = 0);
std::string hexadecimal(std::uint64_t checksum);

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
