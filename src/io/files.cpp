#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.hpp"
#include "io/checksum.hpp"
#include "io/descriptor.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {

std::uint64_t readable_size(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || access(file.c_str(), R_OK) != 0)
    throw InputError(file, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw InputError(file, "is not a regular file");
  if (status.st_size == 0) throw InputError(file, "is empty");
  return status.st_size;
}

std::string read_start(const Path& file, std::size_t count) {
  std::string bytes(std::min<std::size_t>(count, readable_size(file)), '\0');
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
  // EINVAL: some file systems cannot synchronise a folder.
  if (const Descriptor file(path, O_RDONLY); !file || (fsync(*file) != 0 && errno != EINVAL))
    throw std::system_error(errno, std::generic_category(), path);
}

void start_writeback(const Path& path) {
  // A hint, whose failure is harmless.
  sync_file_range(*Descriptor(path, O_RDONLY), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void publish(const Path& from, const Path& to) {
  const Path target = link_target(to);
  synchronise(from);
  rename(from, target);
  synchronise(folder_of(target));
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

Path link_target(Path path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  std::error_code absent;
  for (int links = 0; is_symlink(path, absent); ++links) {
    if (links == kMostLinks) throw InputError(path, std::strerror(ELOOP));
    path = path.parent_path() / read_symlink(path);
  }
  return path;
}

Path folder_of(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

Path with_suffix(Path path, const std::string& suffix) {
  std::string name = path.filename();
  const long allowed = pathconf(folder_of(path).c_str(), _PC_NAME_MAX);
  const std::size_t longest = (allowed > 0 ? allowed : NAME_MAX) - suffix.size();
  if (name.size() > longest) {
    const std::string tag = "~" + hexadecimal(checksum(name));
    name = name.substr(0, longest - tag.size()) + tag;
  }
  return path.replace_filename(name + suffix);
}

Path companion(const Path& file, const std::string& suffix) {
  return with_suffix(link_target(file), suffix);
}

Path temporary_for(const Path& file) { return companion(file, ".writing"); }

bool has_extension(const Path& file, const std::string& extension) {
  return same_name(file.extension().string(), extension);
}

}  // namespace skysharp::io
