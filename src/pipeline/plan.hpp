#pragma once

#include <memory>
#include <string>
#include <vector>

#include "skysharp/pipeline/run.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::pipeline {

/// The division of a run into units. It holds counts and not rows, and is the same on every rank
/// and for any number of ranks.
struct Plan {
  struct Field {
    survey::FieldSettings settings;
    std::int64_t first_row = 0;
    std::int64_t objects = 0;
    std::string error{};  ///< why it cannot be read
  };
  struct Unit {
    std::int32_t field;
    std::int32_t number;  ///< within the field
    std::int64_t objects;
    std::int64_t position;  ///< the objects in all earlier units
  };

  struct CopiedColumn {
    std::string name;
    bool whole = true;  ///< in every catalogue, so that it stays exact
  };

  std::vector<Field> fields;
  std::vector<CopiedColumn> copied_columns;
  std::vector<Unit> units;
  std::int64_t objects = 0;
  Box ready_cut;       ///< the size of the stamps, if they come ready-cut
  bool shear = false;  ///< whether the rows have its columns
  std::vector<std::string> warnings;
  /// In a survey, a field that cannot be read is recorded. On its own, it is an error.
  bool tolerates_bad_fields = false;
};

/// Keeps the last field open, since consecutive units tend to share one.
class FieldCache {
 public:
  survey::Field& open(std::size_t index, const Plan::Field& field);
  /// Of the field that is open.
  [[nodiscard]] const std::vector<std::int64_t>& unit_sizes() const { return unit_sizes_; }
  [[nodiscard]] std::int64_t objects() const { return objects_; }

 private:
  std::size_t index_ = 0;
  bool readable_ = false;
  std::unique_ptr<survey::Field> field_;
  std::vector<std::int64_t> unit_sizes_;
  std::int64_t objects_ = 0;
};

/// Plans one part of a survey. The ranks share the work of opening, checking and counting.
Plan make_plan(const parallel::World& world, const std::vector<survey::FieldSettings>& survey,
               const RunSettings& settings, FieldCache& cache);

}  // namespace skysharp::pipeline
