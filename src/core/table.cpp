#include "core/table.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>

namespace skysharp {

std::size_t size_of(Type type) {
  constexpr std::array<std::size_t, 6> kSizes{1, 4, 4, 8, 4, 8};
  return kSizes.at(static_cast<std::size_t>(type));
}

std::size_t Schema::add(Column column) {
  if (!names_.insert(column.name).second)
    throw std::logic_error("the column " + column.name + " is declared twice");
  const std::size_t offset = column.offset = blank_.size();
  blank_.resize(offset + size_of(column.type));
  if (column.type == Type::float32)
    Record(blank_).set(Key<float>{offset}, std::numeric_limits<float>::quiet_NaN());
  if (column.type == Type::float64)
    Record(blank_).set(Key<double>{offset}, std::numeric_limits<double>::quiet_NaN());
  columns_.push_back(std::move(column));
  return offset;
}

const Column* Schema::find(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &Column::name);
  return found == columns_.end() ? nullptr : &*found;
}

std::size_t Schema::offset_of(std::string_view name, Type type) const {
  const Column* const column = find(name);
  if (column == nullptr || column->type != type)
    throw std::logic_error("there is no column " + std::string(name) + " of that type");
  return column->offset;
}

Table::Table(const Schema& schema, std::int64_t rows)
    : rows_(rows), row_bytes_(schema.row_bytes()), bytes_(rows * row_bytes_) {
  for (std::int64_t row = 0; row < rows; ++row) (*this)[row].assign(schema.blank());
}

std::vector<std::byte> Table::values(const Column& column) const {
  const std::size_t width = size_of(column.type);
  std::vector<std::byte> values(rows_ * width);
  for (std::int64_t row = 0; row < rows_; ++row)
    std::memcpy(&values[row * width], &bytes_[row * row_bytes_ + column.offset], width);
  return values;
}

void Table::set_values(const Column& column, std::span<const std::byte> values) {
  const std::size_t width = size_of(column.type);
  for (std::int64_t row = 0; row < rows_; ++row)
    std::memcpy(&bytes_[row * row_bytes_ + column.offset], &values[row * width], width);
}

}  // namespace skysharp
