// Rows of numbers whose columns are declared at run time.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace skysharp {

enum class Type : std::uint8_t { byte, int32, uint32, int64, float32, float64 };

template <class Value>
constexpr Type type_of() {
  if constexpr (std::is_same_v<Value, std::byte>)
    return Type::byte;
  else if constexpr (std::is_same_v<Value, std::int32_t>)
    return Type::int32;
  else if constexpr (std::is_same_v<Value, std::uint32_t>)
    return Type::uint32;
  else if constexpr (std::is_same_v<Value, std::int64_t>)
    return Type::int64;
  else if constexpr (std::is_same_v<Value, float>)
    return Type::float32;
  else {
    static_assert(std::is_same_v<Value, double>);
    return Type::float64;
  }
}

std::size_t size_of(Type type);

struct Column {
  std::string name;
  Type type;
  std::string unit;
  std::string description;
  std::size_t offset = 0;  ///< in a row's bytes; the schema sets it
};

/// Finds one column's value in a row.
template <class Value>
struct Key {
  std::size_t offset = 0;
};

/// The columns of a table, packed in the order in which they were added.
class Schema {
 public:
  /// Returns the column's offset.
  std::size_t add(Column column);
  template <class Value>
  Key<Value> add(std::string name, std::string unit, std::string description) {
    return {add({std::move(name), type_of<Value>(), std::move(unit), std::move(description)})};
  }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// Null if there is none of that name.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// Throws std::logic_error unless there is such a column.
  template <class Value>
  [[nodiscard]] Key<Value> key(std::string_view name) const {
    return {offset_of(name, type_of<Value>())};
  }

  /// A row in which nothing is known: NaN, or 0 for whole numbers.
  [[nodiscard]] std::span<const std::byte> blank() const { return blank_; }
  [[nodiscard]] std::int64_t row_bytes() const { return std::ssize(blank_); }

 private:
  [[nodiscard]] std::size_t offset_of(std::string_view name, Type type) const;

  std::vector<Column> columns_;
  std::set<std::string> names_;
  std::vector<std::byte> blank_;
};

/// A view of one row.
class Record {
 public:
  explicit Record(std::span<std::byte> bytes) : bytes_(bytes) {}

  template <class Value>
  [[nodiscard]] Value operator[](Key<Value> key) const {
    Value value;
    std::memcpy(&value, &bytes_[key.offset], sizeof value);
    return value;
  }
  /// Rounds it to the column's type.
  template <class Value, class Number>
  void set(Key<Value> key, Number number) const {
    const auto value = static_cast<Value>(number);
    std::memcpy(&bytes_[key.offset], &value, sizeof value);
  }
  /// From a row of a schema that this one's begins with.
  void assign(std::span<const std::byte> row) const {
    std::memcpy(bytes_.data(), row.data(), row.size());
  }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

class Table {
 public:
  Table() = default;
  /// Of blank rows.
  Table(const Schema& schema, std::int64_t rows);

  [[nodiscard]] std::int64_t size() const { return rows_; }
  [[nodiscard]] Record operator[](std::int64_t row) {
    return Record(std::span(bytes_).subspan(row * row_bytes_, row_bytes_));
  }
  /// Row after row.
  [[nodiscard]] std::byte* data() { return bytes_.data(); }

  /// One column's values, end to end.
  [[nodiscard]] std::vector<std::byte> values(const Column& column) const;
  void set_values(const Column& column, std::span<const std::byte> values);

 private:
  std::int64_t rows_ = 0;
  std::int64_t row_bytes_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace skysharp
