#include "commands/shared/result_table.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace skysharp::commands {
namespace {

std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_number<double>(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

template <class Format>
std::string joined(const ResultTable& table, char separator, Format format) {
  std::string text;
  const auto add = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      text += format(cells[i], i) + (i + 1 < cells.size() ? separator : '\n');
  };
  add(table.names);
  std::ranges::for_each(table.rows, add);
  return text;
}

}  // namespace

std::string ResultTable::aligned() const {
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < names.size(); ++i) {
    widths.push_back(names[i].size());
    for (const auto& row : rows) widths[i] = std::max(widths[i], row[i].size());
  }
  return joined(*this, ' ', [&](const std::string& cell, std::size_t column) {
    return fmt::format("{:>{}}", cell, widths[column] + 1);
  });
}

std::string ResultTable::csv() const {
  return joined(*this, ',', [](const std::string& cell, std::size_t) { return csv_cell(cell); });
}

}  // namespace skysharp::commands
