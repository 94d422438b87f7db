#include "io/location.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

/// From `*,*,3` or `*,*,3:3`.
std::optional<std::int64_t> parse_plane(std::string section) {
  std::erase(section, ' ');
  if (!section.starts_with("*,*,")) return std::nullopt;
  const std::string range = section.substr(4);
  const std::string first = range.substr(0, range.find(':'));
  const auto plane = parse_number<std::int64_t>(first);
  if (!plane || *plane < 1 || (range != first && range != first + ":" + first)) return std::nullopt;
  return *plane - 1;
}

}  // namespace

Location Location::parse(const Path& written) {
  Location location;
  std::string name = written.string();
  std::error_code ignored;
  while (name.ends_with(']') && !std::filesystem::exists(name, ignored)) {
    const std::size_t open = name.rfind('[');
    if (open == std::string::npos) break;
    const std::string part = name.substr(open + 1, name.size() - open - 2);
    name.resize(open);
    const bool section =
        part.contains(':') || (part.contains(',') && trimmed(part).starts_with('*'));
    if (section && !location.plane) location.plane = parse_plane(part);
    if (!location.extension.empty() || (section && !location.plane)) {
      throw InputError(
          written,
          "only [EXTENSION] and [*,*,PLANE] may follow a file's name, and planes count from 1");
    }
    if (!section) location.extension = trimmed(part);
  }
  location.file = name;
  return location;
}

std::string Location::text() const {
  return file.string() + (extension.empty() ? "" : "[" + extension + "]") +
         (plane ? fmt::format("[*,*,{}]", *plane + 1) : "");
}

}  // namespace skysharp::io
