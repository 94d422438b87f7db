#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>

#include "core/options.hpp"

namespace skysharp::io {

/// In bytes. Throws InputError unless the file exists, is not empty, and can be read.
std::uint64_t readable_size(const Path& file);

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
/// If `to` is a symbolic link, its target is replaced.
void publish(const Path& from, const Path& to);

/// Has `write` make the file under another name, and publishes it. After a failure, an earlier file
/// is as it was and nothing new is left.
void write_whole(const Path& file, const std::function<void(const Path& temporary)>& write);

/// What a symbolic link leads to, whether or not that exists. Any other path is unchanged.
Path link_target(Path path);
Path folder_of(const Path& file);
/// The name is shortened first, if the whole would be longer than a name may be.
Path with_suffix(Path path, const std::string& suffix);
/// A file that belongs to `file`: its target, with the suffix.
Path companion(const Path& file, const std::string& suffix);
/// The name that a file has until it is whole.
Path temporary_for(const Path& file);
/// In any letter case.
bool has_extension(const Path& file, const std::string& extension);

}  // namespace skysharp::io
