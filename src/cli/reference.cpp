#include "cli/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace skysharp::cli {
namespace {

constexpr const char* kIntroduction = R"(# Options

Each option has the same name on the command line and in a TOML file, which any command takes as an
argument. The command line overrides the file, and the file's paths are relative to itself. A switch
that is on by default is turned off by `--no-NAME`, and a list is written `--NAME A B`.

`skysharp --reference > docs/options.md` writes this page.
)";

/// The choices or the range; empty if any value will do.
std::string allowed(const Option& option, const char* separator) {
  if (option.range.high == Option::Range().high)
    return fmt::to_string(fmt::join(option.choices, separator));
  return fmt::format("{} to {}{}{}", option.range.low, option.range.high,
                     option.unit.empty() ? "" : " ", option.unit);
}

std::string default_of(const Option& option) {
  const std::string value = to_toml(option);
  return value == "\"\"" || value == "[]" ? "" : value;
}

std::string markdown(const std::string& text) {
  std::string safe;
  for (const char c : text) {
    if (c == '|' || c == '*' || c == '<') safe += '\\';
    safe += c;
  }
  return safe;
}

}  // namespace

std::string describe(const Option& option) {
  std::vector notes{allowed(option, "|"), default_of(option)};
  if (!notes[1].empty()) notes[1].insert(0, "default ");
  std::erase(notes, "");
  return notes.empty() ? option.help : fmt::format("{} ({})", option.help, fmt::join(notes, "; "));
}

std::string reference(const std::vector<Command>& commands) {
  std::string text = kIntroduction;
  for (const Command& command : commands) {
    text += fmt::format(
        "\n## {}\n\n{}.\n\n| Option | Meaning | Values | Default |\n|---|---|---|---|\n",
        command.name, command.summary);
    for (const Option& option : command.options) {
      const bool operands = std::holds_alternative<std::vector<Path>*>(option.value);
      const bool file = option.path() != nullptr;
      text += fmt::format("| `{}` | {} | {} | {} |\n", operands ? "FILE..." : "--" + option.name,
                          markdown(option.help), file ? "a path" : allowed(option, ", "),
                          default_of(option));
    }
  }
  return text;
}

}  // namespace skysharp::cli
