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
  /// What is at the output's name. Any other file counts as whole.
  enum class Output : std::uint8_t { nothing, with_gaps, whole } output = Output::nothing;
  /// Why `--overwrite` is to discard what is there, or in the folder: it is another run's.
  std::vector<std::string> foreign_work{};

  /// Throws InputError for what is in the way and may not be overwritten. It changes nothing.
  static History read(const RunSettings& settings, const results::WorkFolder& folder,
                      const Fingerprint& fingerprint);

  /// Whether the user has asked to do a whole output again.
  [[nodiscard]] bool may_repeat(const RunSettings& settings) const {
    return settings.overwrite && !unfinished && finished.place == settings.output &&
           !finished.has_gaps();
  }
  [[nodiscard]] std::vector<std::string> matches() const { return latest().plan.outline.matches; }
  [[nodiscard]] const EarlierWork& latest() const { return unfinished ? *unfinished : finished; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(finished, unfinished, output, foreign_work);
  }
};

}  // namespace skysharp::commands
