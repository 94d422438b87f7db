#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "skysharp/core/path.hpp"

namespace skysharp {

/// One setting, under the name that it has both in TOML files and on the command line. Its
/// default is the value that it points to at first.
struct Option {
  struct Range {
    double low = std::numeric_limits<double>::lowest();
    double high = std::numeric_limits<double>::max();
  };

  std::string name;
  std::variant<bool*, std::int64_t*, double*, std::string*, Path*, std::vector<std::int64_t>*,
               std::vector<std::string>*, std::vector<Path>*>
      value;
  std::string help;
  Range range{};
  std::string unit{};
  std::vector<std::string> choices{};
  /// False if it changes only how the work is done, so that a resumed job may differ in it.
  bool shapes_result = true;

  /// Null unless the value is one path.
  [[nodiscard]] Path* path() const {
    Path* const* found = std::get_if<Path*>(&value);
    return found != nullptr ? *found : nullptr;
  }

  [[nodiscard]] Option one_of(std::vector<std::string> allowed) && {
    choices = std::move(allowed);
    return std::move(*this);
  }
  [[nodiscard]] Option operational() && {
    shapes_result = false;
    return std::move(*this);
  }
};

using Options = std::vector<Option>;

/// The options that several commands have.
Option overwrite_option(bool& overwrite);
Option threads_option(std::int64_t& threads);
Option time_limit_option(double& seconds);
Option accept_gaps_option(bool& accept);
/// Files that the command line lists with no option's name before them. At least one is needed.
Option inputs_option(std::vector<Path>& inputs, const std::string& help);

/// Sets options from a TOML file, whose paths are relative to itself. It passes over the array of
/// tables of that name, if one is named.
void load_toml(const Path& file, const Options& options, const std::string& tables = "");
/// The same from TOML that is kept inside `file`.
void load_toml_text(const std::string& text, const Path& file, const Options& options);
/// Loads each table of an array into the options that `next` returns for it.
void load_toml_tables(const Path& file, const std::string& tables,
                      const std::function<Options()>& next);
/// Sets one option from a cell of a table in `file`, where text needs no quotes.
void set_from_text(const Options& options, const std::string& name, const std::string& text,
                   const Path& file);

/// Throws InputError for the first value that is out of range.
void validate(const Options& options);

/// The value as TOML writes it.
std::string to_toml(const Option& option);
std::string to_toml(const Options& options);

/// Named facts that must be the same for interrupted work to continue.
struct Fingerprint {
  std::map<std::string, std::string> facts;

  Fingerprint() = default;
  /// Holds the program's version, and the options that shape the result.
  explicit Fingerprint(const Options& options);
  /// The reverse of `text`.
  static Fingerprint parse(const std::string& text);
  [[nodiscard]] std::string text() const;
  /// The names of the facts that differ, or of the version alone if that does; empty if none does.
  [[nodiscard]] std::string differences(const Fingerprint& other) const;
  /// Throws an InputError about `file` that names what differs from an earlier `text()`.
  void require_same(const std::string& earlier, const Path& file) const;
};

}  // namespace skysharp
