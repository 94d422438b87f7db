#pragma once

#include <string>
#include <vector>

#include "commands/run/planning/listing.hpp"
#include "survey/field.hpp"

namespace skysharp::commands {

/// The division of a run into units. It holds counts and not rows, and is the same on every rank
/// and for any number of ranks. Units are numbered through all the fields.
struct Plan {
  /// Where a field's results come from.
  enum class Origin : std::uint8_t {
    fresh,   ///< they are all computed
    kept,    ///< they are all copied from an earlier output
    mended,  ///< they are copied, but for the units that the earlier output lacks
  };

  struct Field {
    survey::FieldSettings settings;
    std::int64_t set = 0;    ///< the number of its FileSet
    std::string identity{};  ///< that set's
    std::string error{};     ///< why it cannot be read, or if it is kept, why it has a gap
    survey::Partition partition{};
    Index tiles = 0;                 ///< in which objects are detected; 0 with a catalogue
    Box ready_cut{};                 ///< the size of its stamps, if they come ready-cut
    std::vector<bool> fractional{};  ///< for each copied column, unless it holds whole numbers
    std::vector<std::string> warnings{};
    Origin origin = Origin::fresh;
    std::int64_t earlier_row = 0;  ///< its first in the earlier output
    std::int64_t first_row = 0;
    std::int64_t first_unit = 0;
    /// Why this job must not read it, although the job that made the plan could.
    std::string obstacle{};

    [[nodiscard]] std::int64_t objects() const { return partition.objects; }

    template <class Archive>
    void serialize(Archive& archive) {
      archive(settings, set, identity, error, partition, tiles, ready_cut, fractional, warnings,
              origin, earlier_row, first_row, first_unit);
    }
  };

  struct Unit {
    std::int32_t field;
    std::int64_t number;    ///< within the field
    std::int64_t position;  ///< the objects in all earlier units
    std::int64_t objects;
  };

  std::vector<Field> fields;
  Outline outline;
  std::vector<std::string> copy_columns;
  /// The checksum of the earlier output.
  std::int64_t earlier_seal = 0;

  // `sum_up` derives these from the fields.
  std::int64_t objects = 0;
  std::int64_t units = 0;
  Box ready_cut;
  std::vector<bool> fractional;

  /// Also sets each field's first row and unit. Throws InputError if their stamps differ in size.
  void sum_up();
  [[nodiscard]] Unit unit(std::int64_t number) const;
  /// The objects in all earlier units; `unit` may be one past the last.
  [[nodiscard]] std::int64_t position(std::int64_t unit) const;
  [[nodiscard]] bool copies() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(fields, outline, copy_columns, earlier_seal, objects, units, ready_cut, fractional);
  }
};

}  // namespace skysharp::commands
