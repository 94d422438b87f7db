// What earlier jobs did towards an output, and how today's inputs relate to theirs.

#pragma once

#include <span>

#include "commands/run/planning/plan.hpp"
#include "results/output_file.hpp"

namespace skysharp::commands {

struct EarlierWork {
  struct State {
    bool has_results = false;
    bool has_gap = false;
    bool retried = false;  ///< this job has tried its gap already

    template <class Archive>
    void serialize(Archive& archive) {
      archive(has_results, has_gap, retried);
    }
  };

  Path place;  ///< the output, or the folder of an unfinished one
  Plan plan;
  std::vector<State> states;  ///< by field
  std::int64_t seal = 0;      ///< of a finished output

  /// Its fields are to be kept, unless the planner finds otherwise.
  static EarlierWork of(results::OutputFile& file);
  [[nodiscard]] bool has_gaps() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(place, plan, states, seal);
  }
};

/// The earlier fields of one file set.
struct Predecessor {
  std::span<const Plan::Field> fields;
  std::span<const EarlierWork::State> states;
  bool same = false;  ///< whether it has the identity of its successor

  [[nodiscard]] bool has_results() const;
  [[nodiscard]] bool has_gap() const;
};

struct Succession {
  /// For each of today's sets: that of the same identity, or else that at the same address, or
  /// none.
  std::vector<Predecessor> predecessors;
  std::vector<Predecessor> unlisted;

  Succession(const std::vector<FileSet>& sets, const EarlierWork& earlier);
};

/// Takes from the listing the vanished files that are no longer expected: those that have only been
/// renamed, and if `give_up`, those that never gave a result.
void forget_vanished(Listing& listing, const EarlierWork& earlier, bool give_up);

/// An earlier field's settings, with the paths that its set has today: all if the two have the
/// `same` identity, and otherwise those that lead to the same place.
survey::FieldSettings relocated(survey::FieldSettings field, survey::FieldSettings set, bool same);

}  // namespace skysharp::commands
