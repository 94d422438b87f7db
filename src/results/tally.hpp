// What an output lacks.

#pragma once

#include <array>
#include <string>
#include <vector>

#include "results/output_file.hpp"
#include "skysharp/core/flags.hpp"

namespace skysharp::results {

/// A field that failed, wholly or in some of its units.
struct Gap {
  std::int64_t field;
  std::int64_t objects;  ///< 0 if they could not even be counted
  std::int64_t missing;
  std::string cause;
};

/// An output's flags and gaps.
struct Tally {
  explicit Tally(OutputFile& file);

  std::int64_t objects = 0;
  std::int64_t restored = 0;
  std::int64_t unflagged = 0;
  std::array<std::int64_t, 32> by_flag{};
  std::vector<std::int64_t> unrestored_by_field;
  std::vector<Gap> gaps;

  /// Whether it has no gap, and something to show.
  [[nodiscard]] bool whole() const { return gaps.empty() && restored > 0; }
  /// Such as "has gaps in 3 of its 20 fields".
  [[nodiscard]] std::string extent_of_gaps() const;
  /// Prints each gap with its cause.
  void name_gaps() const;
  /// The same, and then throws an InputError about `output` if there are any and they are not
  /// `accepted`.
  void require_no_gaps(const Path& output, bool accepted) const;
};

/// False too for a file that is absent, is no output, or is out of date with its parts.
bool is_whole_output(const Path& path);

/// For commands that can do without the missing objects.
void warn_of_gaps(OutputFile& file);

/// As `require_no_gaps`, and also throws, saying why, if nothing at all was restored.
void require_results(OutputFile& file, const Tally& tally, const Path& output, bool gaps_accepted);

}  // namespace skysharp::results
