// Deciding what to compute, and what to keep of earlier work. All ranks call it together.

#pragma once

#include <optional>

#include "commands/run/planning/earlier_work.hpp"
#include "commands/run/planning/inspection.hpp"

namespace skysharp::commands {

struct Proposal {
  Plan plan;
  /// False if the output would be the earlier one again.
  bool is_new = true;
  /// Why inputs whose finished work is kept cannot be read today.
  std::vector<std::string> doubts{};
};

/// Finished work is replaced only if its field has a gap or the user has said `--overwrite`, never
/// for an input that cannot be read, and never without a word. Otherwise it throws.
class Planner {
 public:
  /// The listing's sets must have been identified.
  Planner(const parallel::World& world, const RunSettings& settings, const Listing& listing,
          const Inspector& inspector)
      : world_(world), settings_(settings), listing_(listing), inspector_(inspector) {}

  /// For a run that follows a finished output, which may have no fields.
  [[nodiscard]] Proposal propose(const EarlierWork& finished) const;
  /// The plan of an interrupted run, for this job to complete. Fields that are no longer as they
  /// were get an obstacle. Empty if none of its work is of use.
  [[nodiscard]] std::optional<Plan> adopt(const EarlierWork& unfinished) const;

 private:
  /// Opens the sets that have no finished predecessor of the same identity.
  [[nodiscard]] Inspector::Findings open(const Succession& succession, bool changed_only) const;
  /// Returns what would be lost, as sentences.
  [[nodiscard]] std::vector<std::string> permit(const Succession& succession,
                                                const Inspector::Findings& findings,
                                                const Path& place) const;
  void announce(const std::vector<std::string>& losses) const;

  const parallel::World& world_;
  const RunSettings& settings_;
  const Listing& listing_;
  const Inspector& inspector_;
};

}  // namespace skysharp::commands
