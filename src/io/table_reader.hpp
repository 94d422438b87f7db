#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/location.hpp"

namespace skysharp::io {

/// Named columns of numbers. Element k of a vector column NAME is NAME_k, from 0; the first is
/// also NAME. Every failure is an InputError that names the file, and the line if there is one.
class TableReader {
 public:
  explicit TableReader(std::string name) : name_(std::move(name)) {}
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;
  virtual ~TableReader() = default;

  struct Column {
    std::size_t index = 0;
    std::size_t element = 0;
  };

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::vector<std::string> names() const;
  /// The first of the candidates that the table has, in any letter case.
  [[nodiscard]] std::optional<Column> find(const std::vector<std::string>& candidates) const;
  /// The same, but an error that lists the columns if there is none.
  [[nodiscard]] Column require(const std::vector<std::string>& candidates) const;

  [[nodiscard]] virtual std::int64_t rows() const = 0;
  /// An empty cell is NaN.
  [[nodiscard]] virtual std::vector<double> numbers(Column column) const = 0;
  /// Exact, and empty unless the column is written as whole numbers.
  [[nodiscard]] virtual std::optional<std::vector<std::int64_t>> integers(Column column) const = 0;
  /// The cells of a column of text, as they are written.
  [[nodiscard]] virtual std::vector<std::string> texts(Column column) const;

 protected:
  struct Heading {
    std::string name;
    std::size_t elements = 1;
  };
  std::vector<Heading> headings_;

 private:
  std::string name_;
};

/// A FITS table or LDAC catalogue, SExtractor's ASCII_HEAD, CSV, ECSV, or columns set off by
/// spaces.
std::unique_ptr<TableReader> open_table(const Location& location);
/// A table of numbers may have a title above its header. Any other must begin with its header.
std::unique_ptr<TableReader> parse_text_table(std::string text, const std::string& name,
                                              bool of_numbers = true);

}  // namespace skysharp::io
