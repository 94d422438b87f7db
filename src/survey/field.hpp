#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sky/scene.hpp"
#include "survey/partition.hpp"
#include "survey/settings.hpp"

namespace skysharp::survey {

/// A catalogue's column, for all of its rows: exact if it is written as whole numbers.
using CatalogColumn = std::variant<std::vector<std::int64_t>, std::vector<double>>;

/// A set of objects, in units that are fixed by the input alone. Not for use by threads.
class Field {
 public:
  Field() = default;
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  virtual ~Field() = default;

  [[nodiscard]] virtual Partition partition() const = 0;
  /// In ascending order of row.
  [[nodiscard]] virtual std::vector<Source> sources(std::size_t unit) const = 0;
  /// The scenes that hold those, in their order. They do not depend on the field staying open.
  virtual std::vector<Scene> read(std::size_t unit) = 0;

  /// The columns that the settings' `copy_columns` name.
  [[nodiscard]] virtual std::span<const CatalogColumn> copied_columns() const { return {}; }
  /// The size of ready-cut stamps, and otherwise empty.
  [[nodiscard]] virtual Box stamp() const { return {}; }
  /// Throws InputError if the inputs contradict each other, and returns lesser doubts. It reads
  /// pixels, which opening a field does not.
  virtual std::vector<std::string> check() { return {}; }
};

/// An image without a catalogue has the objects that were `detected` in it, or else detects them
/// now. Throws InputError.
std::unique_ptr<Field> open_field(const FieldSettings& settings,
                                  std::optional<Positions> detected = std::nullopt);

/// What is left of a field that cannot be opened: its catalogue's objects, if those can be read.
std::unique_ptr<Field> open_unreadable_field(const FieldSettings& settings);

}  // namespace skysharp::survey
