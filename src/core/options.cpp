#include "core/options.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "core/text.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr const char* kVersionFact = "version of skysharp";

template <class Value>
bool assign(const toml::node& node, const Path& /*folder*/, Value& value) {
  const bool convertible = node.is_boolean() == std::is_same_v<Value, bool>;
  const auto found = convertible ? node.value<Value>() : std::nullopt;
  if (found) value = *found;
  return found.has_value();
}

bool assign(const toml::node& node, const Path& folder, Path& value) {
  const auto text = node.value<std::string>();
  if (text) value = text->empty() ? Path() : folder / *text;
  return text.has_value();
}

template <class Value>
bool assign(const toml::node& node, const Path& folder, std::vector<Value>& values) {
  const toml::array* array = node.as_array();
  if (array == nullptr) return false;
  values.clear();
  return std::all_of(array->begin(), array->end(), [&](const toml::node& element) {
    return assign(element, folder, values.emplace_back());
  });
}

const char* expected(bool* /*value*/) { return "true or false"; }
const char* expected(std::int64_t* /*value*/) { return "a whole number"; }
const char* expected(double* /*value*/) { return "a number"; }
const char* expected(Integers* /*value*/) { return "a list of whole numbers"; }
const char* expected(std::vector<std::string>* /*value*/) { return "a list of texts in quotes"; }
const char* expected(std::vector<Path>* /*value*/) { return "a list of file names in quotes"; }
const char* expected(void* /*text*/) { return "text in quotes"; }

template <class Value>
std::string written(const Value& value) {
  return fmt::format("{}", value);
}
std::string written(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}
std::string written(const Path& path) { return written(path.string()); }
template <class Value>
std::string written(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + written(value);
  return "[" + text + "]";
}

/// Reads the file itself unless its text is given.
toml::table parse(const Path& file, const std::string* text = nullptr) {
  if (text == nullptr && !is_regular_file(file)) throw InputError(file, "there is no such file");
  try {
    return text != nullptr ? toml::parse(*text) : toml::parse_file(file.string());
  } catch (const toml::parse_error& error) {
    throw InputError(
        file, fmt::format("line {}: not TOML: {}", error.source().begin.line, error.description()));
  }
}

/// `place` begins the message of an error.
void set(const Options& options, std::string_view name, const toml::node& node, const Path& file,
         const std::string& place) {
  const auto option = std::ranges::find_if(
      options, [&](const Option& known) { return same_name(known.name, name); });
  if (option == options.end())
    throw InputError(file, fmt::format("{}there is no option '{}'", place, name));
  std::visit(
      [&](auto* value) {
        if (assign(node, file.parent_path(), *value)) return;
        throw InputError(file, fmt::format("{}{} must be {}", place, name, expected(value)));
      },
      option->value);
}

void load_table(const toml::table& table, const Options& options, const Path& file) {
  for (const auto& [key, node] : table)
    set(options, key, node, file, fmt::format("line {}: ", key.source().begin.line));
}

void check_range(const Option& option, double value) {
  if (value >= option.range.low && value <= option.range.high) return;
  throw InputError(fmt::format("{} must be from {} to {}, not {}", option.name, option.range.low,
                               option.range.high, value));
}

void check_choice(const Option& option, const std::string& text) {
  if (option.choices.empty() || std::ranges::contains(option.choices, text)) return;
  throw InputError(fmt::format("{} must be one of {}, not '{}'", option.name,
                               fmt::join(option.choices, ", "), text));
}

}  // namespace

Option overwrite_option(bool& overwrite) {
  return Option{"overwrite", &overwrite, "Replace an existing output"}.operational();
}

Option threads_option(std::int64_t& threads) {
  return Option{
      "threads", &threads, "Threads for each rank; 0 uses the rank's share of the cores", {0, 4096}}
      .operational();
}

Option time_limit_option(double& seconds) {
  return Option{
      "time-limit", &seconds, "Stop after this long, ready to resume; 0 is never", {0, 1e8}, "s"}
      .operational();
}

Option accept_gaps_option(bool& accept) {
  return Option{"accept-gaps", &accept,
                "Exit with 0 although fields or units are missing, or nothing was restored"}
      .operational();
}

Option inputs_option(std::vector<Path>& inputs, const std::string& help) {
  return {"inputs", &inputs, help};
}

void load_toml(const Path& file, const Options& options, const std::string& tables) {
  toml::table table = parse(file);
  if (!tables.empty()) table.erase(tables);
  load_table(table, options, file);
}

void load_toml_text(const std::string& text, const Path& file, const Options& options) {
  load_table(parse(file, &text), options, file);
}

void load_toml_tables(const Path& file, const std::string& tables,
                      const std::function<Options()>& next) {
  const toml::table table = parse(file);
  if (!table.contains(tables)) return;
  if (!table[tables].is_array_of_tables())
    throw InputError(file, fmt::format("each {0} must begin with [[{0}]]", tables));
  for (const toml::node& element : *table[tables].as_array())
    load_table(*element.as_table(), next(), file);
}

void set_from_text(const Options& options, const std::string& name, const std::string& text,
                   const Path& file) {
  if (const auto number = parse_number<double>(text))
    return set(options, name, toml::value(*number), file, "");
  if (text == "true" || text == "false")
    return set(options, name, toml::value(text == "true"), file, "");
  set(options, name, toml::value(text), file, "");
}

void validate(const Options& options) {
  for (const Option& option : options) {
    if (const auto* real = std::get_if<double*>(&option.value)) check_range(option, **real);
    if (const auto* whole = std::get_if<std::int64_t*>(&option.value)) {
      check_range(option, static_cast<double>(**whole));
    }
    if (const auto* list = std::get_if<Integers*>(&option.value)) {
      for (const std::int64_t value : **list) check_range(option, static_cast<double>(value));
    }
    const auto* files = std::get_if<std::vector<Path>*>(&option.value);
    if (files != nullptr && (*files)->empty())
      throw InputError("an input file is needed (see --help)");
    if (const auto* text = std::get_if<std::string*>(&option.value)) check_choice(option, **text);
    if (const auto* texts = std::get_if<std::vector<std::string>*>(&option.value)) {
      for (const std::string& text : **texts) check_choice(option, text);
    }
  }
}

std::string to_toml(const Option& option) {
  return std::visit([](const auto* value) { return written(*value); }, option.value);
}

std::string to_toml(const Options& options) {
  std::string text;
  for (const Option& option : options) text += option.name + " = " + to_toml(option) + "\n";
  return text;
}

Fingerprint::Fingerprint(const Options& options) : facts{{kVersionFact, SKYSHARP_VERSION}} {
  for (const Option& option : options) {
    // A file is known by its content, not by the path to it, which depends on the working folder.
    const bool names_file = option.path() != nullptr;
    if (option.shapes_result && !names_file) facts[option.name] = to_toml(option);
  }
}

Fingerprint Fingerprint::parse(const std::string& text) {
  Fingerprint fingerprint;
  std::istringstream lines(text);
  for (std::string name, value; std::getline(lines, name, '=') && std::getline(lines, value);)
    fingerprint.facts[std::string(trimmed(name))] = trimmed(value);
  return fingerprint;
}

std::string Fingerprint::text() const {
  std::string lines;
  for (const auto& [name, value] : facts) lines += fmt::format("{} = {}\n", name, value);
  return lines;
}

std::string Fingerprint::differences(const Fingerprint& other) const {
  std::vector<std::pair<std::string, std::string>> unshared;
  std::set_symmetric_difference(facts.begin(), facts.end(), other.facts.begin(), other.facts.end(),
                                std::back_inserter(unshared));
  std::set<std::string> names;
  for (const auto& fact : unshared) names.insert(fact.first);
  return names.contains(kVersionFact) ? kVersionFact : fmt::to_string(fmt::join(names, ", "));
}

void Fingerprint::require_same(const std::string& earlier, const Path& file) const {
  if (const std::string changed = differences(parse(earlier)); !changed.empty()) {
    throw InputError(file, "exists, and was made with a different " + changed +
                               "; to start again, give --overwrite");
  }
}

}  // namespace skysharp
