#pragma once

#include <functional>
#include <optional>
#include <span>

#include "crash_log.hpp"
#include "plan.hpp"
#include "row.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/parallel/dispatcher.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

/// The work towards an output, in the folder OUTPUT.partial, kept so that it survives a kill.
///
/// The results file is laid out in full before any rank writes, so its metadata never changes
/// again. Stamps go straight to their rows. Table rows are staged in unit order, which needs one
/// write for each unit, and are put in input order at the end. A journal, replaced only after all
/// ranks' writes are on disk, says which units are finished.
///
/// All ranks call every method together, except `write`.
class Output {
 public:
  /// Lays out the results file, for rank 0 alone.
  using Creator = std::function<void(io::Hdf5File& results)>;

  /// Resumes from a journal with the same fingerprint. One with another is refused, or with
  /// `overwrite` replaced. `watch` must have run since this job began.
  Output(const parallel::World& world, Path path, const Plan& plan, const Fingerprint& fingerprint,
         bool overwrite, const Creator& create, const Stopwatch& watch);

  /// Whether an earlier job was killed after all its units were finished.
  static bool nearly_finished(const Path& path);
  /// Removes what a job that was killed after it renamed its results left behind.
  static void tidy(const Path& path);

  /// By field.
  [[nodiscard]] std::vector<parallel::Run> pending_units() const;
  /// Whether the unit has crashed two jobs.
  [[nodiscard]] bool set_aside(std::int64_t unit) const { return set_aside_.contains(unit); }
  /// For each rank of the job that began the run, summed over all its jobs.
  [[nodiscard]] const std::vector<Timings>& timings() const { return timings_; }

  /// `stamps` is empty if none are saved.
  void write(std::int64_t unit, std::span<const Row> rows, std::span<const float> stamps);
  /// Records the units written and the time that this rank has spent since the last call.
  void checkpoint(const Timings& spent);

  /// Calls `complete` on rank 0 with the results file and the staged rows, in batches that
  /// together follow the input's order. Then gives the file its name, and removes the folder.
  using Batches = std::function<std::vector<Row>()>;
  void finish(const std::function<void(io::Hdf5File& results, const Batches& next_rows)>& complete);

 private:
  void start(const Creator& create);
  [[nodiscard]] bool can_resume(bool overwrite) const;
  void read_journal();
  void write_journal() const;

  const parallel::World& world_;
  Path path_;
  Path folder_;
  const Plan& plan_;
  Fingerprint fingerprint_;
  std::optional<io::FileLock> lock_;
  std::optional<io::Hdf5File> results_;
  std::optional<io::Hdf5File> staging_;
  std::vector<std::byte> finished_;
  std::vector<std::int64_t> written_;
  std::size_t unflushed_bytes_ = 0;
  std::vector<Timings> timings_;
  const Stopwatch& watch_;
  double earlier_seconds_ = 0;
  std::set<std::int64_t> set_aside_;
  CrashLog crash_log_;
};

}  // namespace skysharp::pipeline
