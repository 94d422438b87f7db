#include "skysharp/io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "skysharp/core/error.hpp"
#include "skysharp/core/text.hpp"

namespace skysharp::io {
namespace {

Path folder_of(const Path& file) { return absolute(file).parent_path(); }

}  // namespace

void require_readable(const Path& file) {
  if (access(file.c_str(), R_OK) != 0) throw InputError(file, std::strerror(errno));
  if (!is_regular_file(file)) throw InputError(file, "is not a regular file");
  if (file_size(file) == 0) throw InputError(file, "is empty");
}

void require_output(const Path& file, bool overwrite, const std::vector<Path>& inputs) {
  if (file.empty()) throw InputError("--output is needed");
  if (access((folder_of(file) / ".").c_str(), W_OK) != 0) {
    throw InputError(file, fmt::format("cannot be written: {}", std::strerror(errno)));
  }
  if (!exists(file)) return;
  if (!is_regular_file(file)) throw InputError(file, "exists, and is not a regular file");
  std::error_code absent;
  if (std::ranges::any_of(inputs,
                          [&](const Path& input) { return equivalent(file, input, absent); }))
    throw InputError(file, "is also an input");
  if (!overwrite) throw InputError(file, "exists; to replace it, give --overwrite");
}

std::string read_start(const Path& file, std::size_t count) {
  require_readable(file);
  std::string bytes(std::min<std::size_t>(count, file_size(file)), '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError(file, "cannot be read");
  }
  return bytes;
}

std::string read_all(const Path& file) { return read_start(file, std::string::npos); }

void write_all(const Path& file, const std::string& text) {
  write_stream(file, [&](std::ostream& stream) { stream << text; });
}

void write_stream(const Path& file, const std::function<void(std::ostream&)>& write) {
  write_whole(file, [&](const Path& temporary) {
    std::ofstream stream(temporary, std::ios::binary);
    write(stream);
    if (!stream.flush()) throw std::system_error(errno, std::generic_category(), file);
  });
}

void synchronise(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // EINVAL: some file systems cannot synchronise a folder.
  const int error = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), path);
}

void start_writeback(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);  // A hint, whose failure is harmless.
  close(descriptor);
}

void publish(const Path& from, const Path& to) {
  synchronise(from);
  rename(from, to);
  synchronise(folder_of(to));
}

void write_whole(const Path& file, const std::function<void(const Path& temporary)>& write) {
  const Path temporary = temporary_for(file);
  try {
    write(temporary);
    publish(temporary, file);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

Path with_suffix(Path path, const std::string& suffix) { return path += suffix; }

Path temporary_for(const Path& file) { return with_suffix(file, ".writing"); }

bool has_extension(const Path& file, const std::string& extension) {
  return same_name(file.extension().string(), extension);
}

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t file_checksum(const Path& file, std::vector<ByteRange> gaps) {
  require_readable(file);
  gaps.push_back({file_size(file), 0});
  std::ranges::sort(gaps, {}, &ByteRange::first);
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_64bits_reset(hash.get());
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> bytes(1 << 18);
  for (std::uint64_t at = 0; const ByteRange& gap : gaps) {
    for (stream.seekg(at); at < gap.first; at += stream.gcount()) {
      if (!stream.read(bytes.data(), std::min(bytes.size(), gap.first - at)))
        throw InputError(file, "cannot be read");
      XXH3_64bits_update(hash.get(), bytes.data(), stream.gcount());
    }
    at += gap.count;
  }
  return XXH3_64bits_digest(hash.get());
}

std::string file_checksum(const Path& file) {
  return fmt::format("{:016x}", file_checksum(file, {}));
}

FileLock::FileLock(const Path& lock, const Path& guarded)
    : descriptor_(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw InputError(guarded, fmt::format("cannot be written: {}", std::strerror(errno)));
  }
  // A file system that has no locks fails in another way, and must not stop the job.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw InputError(guarded, "another job is writing it");
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace skysharp::io
