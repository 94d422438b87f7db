#include "core/checksum.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace skysharp {

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t checksum(std::string_view text, std::uint64_t seed) {
  return checksum(std::as_bytes(std::span(text)), seed);
}

std::string hexadecimal(std::uint64_t checksum) { return fmt::format("{:016x}", checksum); }

}  // namespace skysharp
