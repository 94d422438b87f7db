#pragma once

#include <string>
#include <vector>

namespace skysharp::commands {

/// A small table of results, for the terminal and for a CSV file.
struct ResultTable {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows{};

  [[nodiscard]] std::string aligned() const;
  /// Text is quoted where it must be, and no spreadsheet takes it for a formula.
  [[nodiscard]] std::string csv() const;
};

}  // namespace skysharp::commands
