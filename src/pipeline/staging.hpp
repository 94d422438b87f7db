#pragma once

#include "plan.hpp"
#include "skysharp/core/flags.hpp"
#include "skysharp/core/table.hpp"

namespace skysharp::pipeline {

/// The form of a run's rows and stamps on their way to the output.
struct Staging {
  /// A row whose object is not known, since its field could not be opened. It takes the place that
  /// the others leave free.
  static constexpr std::int64_t kUnknown = -1;

  /// `measured` are the processor's columns. `saved` is a stamp's size, and empty if none are
  /// saved.
  Staging(Schema measured, const Plan& plan, const Box& saved);

  Box stamp;
  Schema output;  ///< the measured columns, and then the copied ones
  Schema staged;  ///< those, and then `index`
  std::size_t first_copied;
  Key<std::int64_t> index;  ///< the row in the output
  Key<std::int32_t> field;
  Key<Flags> flags;
};

/// One unit's results, in ascending order of their rows.
struct UnitResults {
  Table rows;
  Image stamps;  ///< one to a row
};

}  // namespace skysharp::pipeline
