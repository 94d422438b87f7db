// SExtractor's ASCII_HEAD, and tables whose header is a line of names: CSV, ECSV and the like.

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/limits.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "io/table_reader.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/numbers.hpp"

namespace skysharp::io {
namespace {

using Cells = std::vector<std::string_view>;

/// The delimiters in the order in which they are tried. The last means any run of white space.
constexpr std::string_view kDelimiters = ";\t|, ";

/// The cell that begins at `first`, without the white space and the double quotes around it. Moves
/// `first` past its delimiter.
std::string_view take_cell(std::string_view line, char delimiter, std::size_t& first) {
  std::size_t end = first;
  for (bool quoted = false; end < line.size(); ++end) {
    if (line[end] == '"') quoted = !quoted;
    if (!quoted && (line[end] == delimiter || (delimiter == ' ' && line[end] == '\t'))) break;
  }
  const std::string_view cell = trimmed(line.substr(first, end - first));
  first = end + 1;
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// Calls visit(where it begins, cell) for each.
template <class Visitor>
void for_each_cell(std::string_view line, char delimiter, Visitor visit) {
  for (std::size_t next = 0; next <= line.size();) {
    const std::size_t first = next;
    const std::string_view cell = take_cell(line, delimiter, next);
    if (delimiter != ' ' || !trimmed(line.substr(first, next - 1 - first)).empty())
      visit(first, cell);
  }
}

Cells split(std::string_view line, char delimiter) {
  Cells cells;
  for_each_cell(line, delimiter,
                [&](std::size_t, std::string_view cell) { cells.push_back(cell); });
  return cells;
}

bool is_number(std::string_view cell) { return parse_number<double>(cell).has_value(); }

struct Line {
  std::string_view text;
  std::size_t number;

  /// A row may begin with a spreadsheet's error value.
  [[nodiscard]] bool comment() const {
    constexpr std::array kErrors{"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                 "#NUM!", "#REF!",   "#VALUE!"};
    const std::string_view line = trimmed(text);
    return line.starts_with('#') && std::ranges::none_of(kErrors, [&](const char* error) {
             return line.starts_with(error);
           });
  }
  [[nodiscard]] std::string_view uncommented() const {
    return comment() ? trimmed(text).substr(1) : text;
  }
};

/// A line of units repeats one, since positions come in pairs, and the names above it do not.
bool holds_units(const Line& line, const Line& above, char delimiter) {
  const auto distinct = [](const Cells& cells) {
    return std::set(cells.begin(), cells.end()).size() == cells.size();
  };
  const Cells units = split(line.text, delimiter);
  const Cells names = split(above.text, delimiter);
  const auto positional = std::ranges::count_if(units, [](std::string_view unit) {
    return unit.starts_with("pix") || unit.starts_with("deg");
  });
  return !above.comment() && names.size() == units.size() && distinct(names) && !distinct(units) &&
         positional >= 2 && std::ranges::none_of(units, is_number);
}

class TextTable final : public TableReader {
 public:
  TextTable(std::string text, const std::string& name, bool of_numbers)
      : TableReader(name), text_(std::move(text)) {
    const std::vector<Line> lines = split_lines();
    std::size_t first_row = of_numbers ? read_numbered_header(lines) : read_first_header(lines);
    if (headings_.empty()) first_row = read_named_header(lines);
    for (std::size_t i = first_row; i < lines.size(); ++i) {
      if (!lines[i].comment()) rows_.push_back(lines[i]);
    }
    for (const Line& row : rows_) index_cells(row);
  }

  [[nodiscard]] std::int64_t rows() const override { return std::ssize(rows_); }

  [[nodiscard]] std::vector<double> numbers(Column column) const override {
    std::vector<double> values;
    for (const Line& row : rows_) {
      const std::string_view text = cell(row, column);
      const auto value = text.empty() ? kMissing : parse_number<double>(text);
      if (!value) {
        fail(row, fmt::format("{} is '{:.40}', which is not a number like 1234.5",
                              headings_[column.index].name, text));
      }
      values.push_back(*value);
    }
    return values;
  }

  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(Column column) const override {
    std::vector<std::int64_t> values;
    for (const Line& row : rows_) {
      const auto value = parse_number<std::int64_t>(cell(row, column));
      if (!value) return std::nullopt;
      values.push_back(*value);
    }
    return values;
  }

  [[nodiscard]] std::vector<std::string> texts(Column column) const override {
    std::vector<std::string> values;
    values.reserve(rows_.size());
    for (const Line& row : rows_) values.emplace_back(cell(row, column));
    return values;
  }

 private:
  [[noreturn]] void fail(const Line& line, const std::string& cause) const {
    throw InputError(name(), fmt::format("line {}: {}", line.number, cause));
  }

  void index_cells(const Line& row) {
    if (row.number % 1024 == 0) stop_if_overdue();
    std::size_t count = 0;
    std::size_t used = 0;  // Empty cells may follow the last column.
    for_each_cell(row.text, delimiter_, [&](std::size_t first, std::string_view text) {
      if (++count <= width_) cell_starts_.push_back(first);
      if (count <= width_ || !text.empty()) used = count;
    });
    if (used != width_)
      fail(row, fmt::format("has {} values, and the header has {} columns", used, width_));
  }

  /// `row` is one of `rows_`.
  [[nodiscard]] std::string_view cell(const Line& row, Column column) const {
    std::size_t first =
        cell_starts_[(&row - rows_.data()) * width_ + first_cells_[column.index] + column.element];
    return take_cell(row.text, delimiter_, first);
  }

  /// Leaves out those that hold nothing but delimiters and rules.
  [[nodiscard]] std::vector<Line> split_lines() const {
    std::string_view rest = text_;
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    const char terminator = rest.contains('\n') ? '\n' : '\r';
    std::vector<Line> lines;
    for (std::size_t number = 1; !rest.empty(); ++number) {
      const Line line{rest.substr(0, rest.find(terminator)), number};
      if (std::ssize(line.text) > kLongestLine) {
        fail(line, fmt::format("is longer than the limit of {} characters", kLongestLine));
      }
      if (line.text.find_first_not_of(";\t|, \r\"\x1a-=") != std::string_view::npos)
        lines.push_back(line);
      rest.remove_prefix(std::min(line.text.size() + 1, rest.size()));
    }
    return lines;
  }

  void add_column(const Line& line, std::string_view heading, std::size_t first_cell) {
    if (first_cell >= kMostColumns)
      fail(line, fmt::format("is over the limit of {} columns", kMostColumns));
    if (!headings_.empty()) headings_.back().elements = first_cell - first_cells_.back();
    headings_.push_back({std::string(heading)});
    first_cells_.push_back(first_cell);
    width_ = first_cell + 1;
  }

  /// Lines `# 3 NAME comment`, from 1 upwards. A vector column skips numbers. Returns the index
  /// of the line after them.
  std::size_t read_numbered_header(const std::vector<Line>& lines) {
    std::size_t next = 0;
    for (; next < lines.size(); ++next) {
      const Cells words = split(lines[next].uncommented(), ' ');
      if (!lines[next].comment()) {
        if (headings_.empty() && std::ranges::count_if(words, is_number) < 2) continue;  // A title.
        // A lone numbered line is only a comment, and so are those above a line of names.
        if (std::ranges::count_if(words, is_number) < 2 || headings_.size() < 2) headings_.clear();
        if (!headings_.empty() && words.size() > width_) {
          headings_.back().elements += words.size() - std::exchange(width_, words.size());
        }
        break;
      }
      const std::size_t number =
          words.size() < 2 ? 0 : parse_number<std::size_t>(words[0]).value_or(0);
      if (headings_.empty() ? number == 1 : number > width_)
        add_column(lines[next], words[1], number - 1);
    }
    if (headings_.empty()) first_cells_.clear();
    return next;
  }

  /// The header is the line of names above the first line of numbers, or if the table is empty
  /// the last line. Whatever comes before it is a title.
  std::size_t read_named_header(const std::vector<Line>& lines) {
    constexpr std::size_t kLongestPreamble = 100'000;
    constexpr std::size_t kFarthestHeader = 20;
    for (std::size_t row = 0; row < std::min(lines.size(), kLongestPreamble); ++row) {
      if (lines[row].comment()) continue;
      const auto* delimiter = std::ranges::find_if(kDelimiters, [&](char candidate) {
        return std::ranges::count_if(split(lines[row].text, candidate), is_number) >= 2;
      });
      if (delimiter == kDelimiters.end()) continue;
      // Names that are not commented out come first.
      for (const bool commented : {false, true}) {
        for (std::size_t above = row; above-- > row - std::min(row, kFarthestHeader);) {
          if (lines[above].comment() != commented) continue;
          const std::size_t width = split(lines[row].text, *delimiter).size();
          const bool under_names =
              !commented && above > 0 && holds_units(lines[above], lines[above - 1], *delimiter);
          if (try_names(lines[under_names ? above - 1 : above], *delimiter, width))
            return above + 1;
        }
      }
    }
    // No line of numbers, so the errors come when a column is read.
    const auto last = std::find_if(lines.rbegin(), lines.rend(),
                                   [](const Line& line) { return !line.comment(); });
    for (std::size_t header = 0; header < std::min(lines.size(), kLongestPreamble); ++header) {
      for (const char delimiter : kDelimiters) {
        if (lines[header].comment()) break;
        if (try_names(lines[header], delimiter, split(last->text, delimiter).size()))
          return header + 1;
      }
    }
    throw InputError(name(), "has no line of column names above its numbers");
  }

  std::size_t read_first_header(const std::vector<Line>& lines) {
    const auto header = std::ranges::find(lines, false, &Line::comment);
    if (header == lines.end()) throw InputError(name(), "has no line of column names");
    if (std::ranges::none_of(kDelimiters, [&](char delimiter) {
          return try_names(*header, delimiter, split(header->text, delimiter).size());
        })) {
      delimiter_ = '\t';
      add_column(*header, trimmed(header->text), 0);
    }
    return header - lines.begin() + 1;
  }

  bool try_names(const Line& line, char delimiter, std::size_t width) {
    const Cells names = split(line.uncommented(), delimiter);
    const auto named = std::ranges::count_if(names, [](std::string_view cell) {
      return cell.find_first_not_of("-= ") != std::string_view::npos;
    });
    const bool fits = names.size() == width || (delimiter != ' ' && !line.comment());
    if (named < 2 || !fits || std::ranges::any_of(names, is_number)) return false;
    delimiter_ = delimiter;
    for (std::size_t i = 0; i < names.size(); ++i) add_column(line, names[i], i);
    return true;
  }

  std::string text_;
  char delimiter_ = ' ';
  std::size_t width_ = 0;
  std::vector<std::size_t> first_cells_;
  std::vector<Line> rows_;
  std::vector<std::uint32_t> cell_starts_;  ///< in their lines, row after row
};

}  // namespace

std::unique_ptr<TableReader> parse_text_table(std::string text, const std::string& name,
                                              bool of_numbers) {
  return std::make_unique<TextTable>(std::move(text), name, of_numbers);
}

}  // namespace skysharp::io
