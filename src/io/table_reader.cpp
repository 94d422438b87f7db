#include "io/table_reader.hpp"

#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

class FitsTable final : public TableReader {
 public:
  explicit FitsTable(const Location& location)
      : TableReader(location.text()),
        hdu_(location, FitsHdu::Kind::table),
        columns_(hdu_.columns()) {
    for (const FitsHdu::Column& column : columns_) {
      headings_.push_back({column.name, static_cast<std::size_t>(column.repeat)});
    }
  }

  [[nodiscard]] std::int64_t rows() const override { return hdu_.rows(); }

  [[nodiscard]] std::vector<double> numbers(Column column) const override {
    if (!columns_[column.index].numeric) {
      throw InputError(name(), "column " + columns_[column.index].name + " does not hold numbers");
    }
    return read<double>(column);
  }

  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(Column column) const override {
    if (!columns_[column.index].integer) return std::nullopt;
    return read<std::int64_t>(column);
  }

  [[nodiscard]] std::vector<std::string> texts(Column column) const override {
    return columns_[column.index].numeric ? TableReader::texts(column)
                                          : hdu_.read_texts(column.index);
  }

 private:
  template <class Value>
  [[nodiscard]] std::vector<Value> read(Column column) const {
    const std::vector all = hdu_.read_column<Value>(column.index);
    std::vector<Value> values(rows());
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = all[row * headings_[column.index].elements + column.element];
    }
    return values;
  }

  FitsHdu hdu_;
  std::vector<FitsHdu::Column> columns_;
};

}  // namespace

std::vector<std::string> TableReader::names() const {
  return {std::from_range, headings_ | std::views::transform(&Heading::name)};
}

std::vector<std::string> TableReader::texts(Column column) const {
  throw InputError(name(), "column " + headings_[column.index].name + " does not hold text");
}

std::optional<TableReader::Column> TableReader::find(
    const std::vector<std::string>& candidates) const {
  for (const std::string_view wanted : candidates) {
    const std::size_t separator = std::min(wanted.rfind('_'), wanted.size());
    const auto element =
        parse_number<std::size_t>(wanted.substr(std::min(separator + 1, wanted.size())));
    std::optional<Column> found;
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      const Heading& heading = headings_[i];
      const bool whole = heading.elements > 0 && same_name(heading.name, wanted);
      const bool part = heading.elements > 1 && element && *element < heading.elements &&
                        same_name(heading.name, wanted.substr(0, separator));
      if (!whole && !part) continue;
      if (found) throw InputError(name(), fmt::format("has more than one column named {}", wanted));
      found = {i, whole ? 0 : *element};
    }
    if (found) return found;
  }
  return std::nullopt;
}

TableReader::Column TableReader::require(const std::vector<std::string>& candidates) const {
  if (const auto column = find(candidates)) return *column;
  throw InputError(
      name(), fmt::format("has no column {}; its columns are {:.300}",
                          fmt::join(candidates, " or "), fmt::to_string(fmt::join(names(), " "))));
}

std::unique_ptr<TableReader> open_table(const Location& location) {
  if (is_fits(location.file)) return std::make_unique<FitsTable>(location);
  if (read_start(location.file, 4096).contains('\0')) {
    throw InputError(location.file, "is neither a FITS table nor UTF-8 text");
  }
  return parse_text_table(read_all(location.file), location.text());
}

}  // namespace skysharp::io
