#pragma once

#include <functional>
#include <map>
#include <optional>

#include "commands/run/output/journal.hpp"
#include "commands/run/work/unit_reader.hpp"
#include "parallel/dispatcher.hpp"
#include "results/format.hpp"

namespace skysharp::commands {

/// The work of turning one plan into an output, kept in the work folder so that it survives a kill.
///
/// The results file is laid out in full before any rank writes, so its metadata never changes
/// again. Stamps go straight to their rows. Table rows are staged in unit order, which needs one
/// write for each unit, and are put in input order at the end. A journal, replaced only after all
/// ranks' writes are on disk, says what is finished.
///
/// All ranks call every method together, except `write` and `note_failure`.
class Pass {
 public:
  /// Replaces any pass that the folder holds. For rank 0 alone. `earlier` has the timings so far.
  static void lay_out(const results::WorkFolder& folder, const Plan& plan, const Staging& staging,
                      const results::Provenance& provenance, const Journal& earlier);

  /// Takes up the folder's pass. All must outlive it, and `watch` must hold the time that the
  /// journal lacks.
  Pass(const parallel::World& world, const results::WorkFolder& folder, const Plan& plan,
       const Staging& staging, const Fingerprint& fingerprint, const Stopwatch& watch);

  /// Makes the units that failed in earlier jobs pending again.
  void retry_failures();
  [[nodiscard]] std::vector<parallel::Run> pending_units() const;

  void write(LoadedUnit& processed);
  void note_failure(std::int64_t unit, const std::string& cause);
  /// Records what was written, and the time that this rank has spent since the last call.
  void checkpoint(const Timings& spent);

  /// Puts the staged rows in order, with checkpoints at that interval. Throws Stopped.
  void tabulate(Copier& copier, double checkpoint_interval);
  /// Makes the results the folder's latest output. `late_errors` are by field.
  void finish(const std::map<std::int32_t, std::string>& late_errors);

 private:
  struct Outcome {
    std::int64_t number;
    Journal::State state;
  };

  void write_stamps(UnitResults& results);
  void write_batch(std::int64_t batch, Copier& copier);
  void save_journal();

  const parallel::World& world_;
  const results::WorkFolder& folder_;
  const Plan& plan_;
  const Staging& staging_;
  const Fingerprint& fingerprint_;
  const Stopwatch& watch_;
  std::vector<std::int64_t> batch_starts_;
  Journal journal_;  ///< only rank 0 has it
  double earlier_seconds_ = 0;
  bool retries_ = false;
  std::optional<io::Hdf5File> results_;
  std::optional<io::Hdf5File> staged_;

  // Since the last checkpoint, on this rank.
  std::vector<Outcome> units_;
  std::vector<std::int64_t> batches_;
  std::map<std::int32_t, std::string> errors_;
  std::size_t unflushed_bytes_ = 0;
};

}  // namespace skysharp::commands
