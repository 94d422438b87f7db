#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "skysharp/core/options.hpp"

namespace skysharp::io {

/// Throws InputError unless the file exists, is not empty, and can be read.
void require_readable(const Path& file);
/// Throws InputError unless a file of that name can be made, and none exists or `overwrite`. One of
/// the `inputs` is never overwritten.
void require_output(const Path& file, bool overwrite, const std::vector<Path>& inputs = {});

/// The first `count` bytes, or all if there are fewer.
std::string read_start(const Path& file, std::size_t count);
std::string read_all(const Path& file);
/// As `write_whole`.
void write_all(const Path& file, const std::string& text);
void write_stream(const Path& file, const std::function<void(std::ostream&)>& write);

/// Returns when the file or folder is on disk.
void synchronise(const Path& path);
/// Starts to write the file's changes to disk, so that a later flush has little left to wait for.
void start_writeback(const Path& path);
/// Renames a finished file once it is on disk, so that `to` is always whole, even after a crash.
void publish(const Path& from, const Path& to);

/// Has `write` make the file under another name, and publishes it. After a failure, an earlier file
/// is as it was and nothing new is left.
void write_whole(const Path& file, const std::function<void(const Path& temporary)>& write);

Path with_suffix(Path path, const std::string& suffix);
/// The name that a file has until it is whole.
Path temporary_for(const Path& file);
/// In any letter case.
bool has_extension(const Path& file, const std::string& extension);

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};
/// The XXH3 hash of all but the `gaps`.
std::uint64_t file_checksum(const Path& file, std::vector<ByteRange> gaps);
/// The hash of the whole file, in hexadecimal.
std::string file_checksum(const Path& file);

/// Claims a file for this process until it ends, however it ends.
class FileLock {
 public:
  /// Throws an InputError that names `guarded` if another process holds the lock.
  FileLock(const Path& lock, const Path& guarded);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace skysharp::io
