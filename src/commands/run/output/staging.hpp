#pragma once

#include "commands/run/planning/plan.hpp"
#include "core/table.hpp"
#include "skysharp/core/flags.hpp"

namespace skysharp::commands {

/// The form of a run's rows and stamps on their way to the output.
struct Staging {
  /// A row whose object is not known, since its field could not be opened. It takes the place that
  /// the others leave free.
  static constexpr std::int64_t kUnknown = -1;

  /// `measured` are the processor's columns. `saved` is a stamp's size, and empty if none are
  /// saved.
  Staging(Schema measured, const Plan& plan, const Box& saved);

  Box stamp;
  Schema output;  ///< the measured columns, `field`, and then the copied ones
  Schema staged;  ///< those, and then `index`
  Key<std::int32_t> field;
  std::size_t first_copied;
  Key<Flags> flags;
  Key<std::uint32_t> stamp_checksum;
  Key<std::int64_t> index;  ///< the row in the output
};

/// One unit's results, in ascending order of their rows.
struct UnitResults {
  Table rows;
  Image stamps;  ///< one to a row
};

}  // namespace skysharp::commands
