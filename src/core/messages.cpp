#include "core/messages.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

namespace skysharp {

std::string duration(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_some(std::FILE* stream, const char* prefix, const std::vector<std::string>& lines) {
  constexpr std::size_t kMostLines = 50;
  std::fflush(stdout);
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), kMostLines)))
    fmt::print(stream, "{}{}\n", prefix, line);
  if (lines.size() > kMostLines)
    fmt::print(stream, "{}and {} more\n", prefix, lines.size() - kMostLines);
}

}  // namespace skysharp
