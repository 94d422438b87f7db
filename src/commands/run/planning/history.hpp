#pragma once

#include <optional>

#include "commands/run/planning/earlier_work.hpp"
#include "results/work_folder.hpp"

namespace skysharp::commands {

/// What earlier jobs of the same run have left.
struct History {
  /// The folder's latest output, or else the one that has its name. It may have no fields.
  EarlierWork finished{};
  std::optional<EarlierWork> unfinished{};
  /// Whether there is a file at the output's name, other than an output with gaps.
  bool output_is_whole = false;
  /// Why `--overwrite` is to discard the work in the folder; empty unless it is another run's.
  std::string foreign_work{};

  /// Throws InputError for what is in the way and may not be overwritten. It changes nothing.
  static History read(const RunSettings& settings, const results::WorkFolder& folder,
                      const Fingerprint& fingerprint);

  /// Whether the user has asked to do a whole output again.
  [[nodiscard]] bool may_repeat(const RunSettings& settings) const {
    return settings.overwrite && !unfinished && finished.place == settings.output &&
           output_is_whole;
  }
  [[nodiscard]] std::vector<std::string> matches(const RunSettings& settings) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(finished, unfinished, output_is_whole, foreign_work);
  }
};

}  // namespace skysharp::commands
