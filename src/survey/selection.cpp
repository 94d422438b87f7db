#include "survey/selection.hpp"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/text.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::survey {
namespace {

struct Comparison {
  std::string_view symbol;
  bool less;
  bool equal;
  bool greater;

  template <class Value>
  [[nodiscard]] bool holds(Value a, Value b) const {
    return (less && a < b) || (equal && a == b) || (greater && a > b);
  }
};

/// Those of two characters come first, so that <= is not taken for <.
constexpr std::array kComparisons{
    Comparison{"<=", true, true, false},  Comparison{">=", false, true, true},
    Comparison{"==", false, true, false}, Comparison{"!=", true, false, true},
    Comparison{"<", true, false, false},  Comparison{">", false, false, true},
};

void keep_passing(const io::TableReader& table, std::string_view condition,
                  std::vector<std::int64_t>& rows) {
  const auto fail = [&] {
    throw InputError(
        fmt::format("select: '{}' is not a comparison such as FLAGS < 4, or of a column "
                    "of whole numbers such as FLAGS & 4 == 0; only && joins them",
                    condition));
  };
  const auto* comparison = std::ranges::find_if(kComparisons, [&](const Comparison& candidate) {
    return condition.contains(candidate.symbol);
  });
  if (comparison == kComparisons.end()) fail();
  const std::size_t at = condition.find(comparison->symbol);
  const std::string_view left = condition.substr(0, at);
  const std::string_view right = trimmed(condition.substr(at + comparison->symbol.size()));
  const std::size_t ampersand = left.find('&');
  const bool tests_bits = ampersand != std::string_view::npos;
  const auto bits =
      tests_bits ? parse_number<std::int64_t>(trimmed(left.substr(ampersand + 1))) : -1;
  const auto real = parse_number<double>(right);
  if (!bits || !real) fail();

  const std::string name(trimmed(left.substr(0, ampersand)));
  if (name.find_first_of("|(<>=!") != std::string::npos && !table.find({name})) fail();
  const io::TableReader::Column column = table.require({name});
  const auto whole = parse_number<std::int64_t>(right);
  if (const auto integers = whole ? table.integers(column) : std::nullopt) {
    std::erase_if(rows, [&](std::int64_t row) {
      return !comparison->holds((*integers)[row] & *bits, *whole);
    });
    return;
  }
  if (tests_bits) fail();
  const std::vector values = table.numbers(column);
  std::erase_if(rows, [&](std::int64_t row) { return !comparison->holds(values[row], *real); });
}

}  // namespace

std::vector<std::int64_t> select_rows(const io::TableReader& table, std::string_view selection) {
  std::vector<std::int64_t> rows(table.rows());
  std::ranges::iota(rows, 0);
  if (trimmed(selection).empty()) return rows;
  for (std::size_t first = 0; first <= selection.size();) {
    const std::size_t end = std::min(selection.find("&&", first), selection.size());
    keep_passing(table, trimmed(selection.substr(first, end - first)), rows);
    first = end + 2;
  }
  return rows;
}

}  // namespace skysharp::survey
