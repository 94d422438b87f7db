#include "io/checksum.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "core/stop.hpp"
#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

std::uint64_t checksum_of_ranges(const Path& file, const std::vector<ByteRange>& ranges) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_64bits_reset(hash.get());
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> bytes(1 << 16);
  for (auto [first, count] : ranges) {
    for (stream.seekg(first); count > 0; count -= stream.gcount()) {
      stop_if_overdue();
      if (!stream.read(bytes.data(), std::min(bytes.size(), count)))
        throw InputError(file, "cannot be read");
      XXH3_64bits_update(hash.get(), bytes.data(), stream.gcount());
    }
  }
  return XXH3_64bits_digest(hash.get());
}

}  // namespace

std::uint64_t file_checksum(const Path& file, std::vector<ByteRange> skipped) {
  skipped.push_back({readable_size(file), 0});
  std::ranges::sort(skipped, {}, &ByteRange::first);
  std::vector<ByteRange> kept;
  for (std::uint64_t at = 0; const auto [first, count] : skipped) {
    if (first > at) kept.push_back({at, first - at});
    at = std::max(at, first) + count;
  }
  return checksum_of_ranges(file, kept);
}

std::uint64_t signature(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return 0;
  // Not the device, whose number differs from node to node.
  const std::array<std::int64_t, 6> facts{static_cast<std::int64_t>(status.st_ino),
                                          status.st_size,
                                          status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec,
                                          status.st_ctim.tv_sec,
                                          status.st_ctim.tv_nsec};
  return checksum(std::as_bytes(std::span(facts)));
}

std::string identify(const Path& file) {
  constexpr std::uint64_t kSamples = 128;
  constexpr std::uint64_t kSampleBytes = 256 << 10;
  const std::uint64_t size = readable_size(file);
  if (size <= kSamples * kSampleBytes) return hexadecimal(checksum_of_ranges(file, {{0, size}}));
  std::vector<ByteRange> samples;
  samples.reserve(kSamples);
  for (std::uint64_t i = 0; i < kSamples; ++i)
    samples.push_back({(size - kSampleBytes) * i / (kSamples - 1), kSampleBytes});
  // Whole seconds, which is all that tar and some file systems keep.
  std::error_code gone;
  const auto time = std::chrono::floor<std::chrono::seconds>(last_write_time(file, gone));
  return hexadecimal(checksum(fmt::format("{} {}", size, time.time_since_epoch().count()),
                              checksum_of_ranges(file, samples)));
}

std::string identify(Location location) {
  location.file = identify(location.file);
  return location.text();
}

}  // namespace skysharp::io
