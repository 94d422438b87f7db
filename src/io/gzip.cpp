#include "io/gzip.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include <zlib.h>

#include "core/stop.hpp"
#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

constexpr unsigned kChunkBytes = 1 << 17;

/// The last four bytes give it, modulo 2^32 (RFC 1952).
std::size_t declared_size(const Path& file) {
  std::uint32_t size = 0;
  std::ifstream(file, std::ios::binary)
      .seekg(-4, std::ios::end)
      .read(reinterpret_cast<char*>(&size), sizeof size);
  return size;
}

}  // namespace

bool is_gzip(const Path& file) { return read_start(file, 2) == "\x1f\x8b"; }

std::string gunzip(const Path& file, bool (*enough)(std::string_view start)) try {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(file.c_str(), "rbe"), gzclose);
  if (!stream) throw InputError(std::strerror(errno));
  std::string bytes;
  if (enough == nullptr) bytes.reserve(declared_size(file) + kChunkBytes);
  while (enough == nullptr || !enough(bytes)) {
    stop_if_overdue();
    const std::size_t before = bytes.size();
    bytes.resize(before + kChunkBytes);
    const int count = gzread(stream.get(), &bytes[before], kChunkBytes);
    int status = Z_OK;
    gzerror(stream.get(), &status);
    if (status != Z_OK) {
      throw InputError(status == Z_BUF_ERROR ? "is truncated: its gzip stream ends too soon"
                                             : "is damaged: its gzip stream cannot be unpacked");
    }
    bytes.resize(before + count);
    if (count == 0) break;
  }
  return bytes;
} catch (const std::bad_alloc&) {
  throw InputError("is too large to unpack in memory, or is truncated; gunzip it");
}

}  // namespace skysharp::io
