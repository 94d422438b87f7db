#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>

#include "commands/run/output/pass.hpp"
#include "core/first_error.hpp"
#include "parallel/work_queue.hpp"
#include "process/processor.hpp"

namespace skysharp::commands {

/// The threads of one rank. All take objects one at a time from the units in hand. Between its
/// objects the main thread also reads, writes and talks to the other ranks, so the others never
/// wait at the end of a unit, and MPI, HDF5 and CFITSIO stay on one thread.
class WorkerPool {
 public:
  WorkerPool(const Plan& plan, UnitReader& reader, const process::Settings& processing, Pass& pass,
             int threads);

  /// Works until the queue is empty or a stop is overdue, and returns the time spent. `supervise`
  /// is called often on the main thread, and may close the queue.
  Timings work(parallel::WorkQueue& queue, const std::function<void()>& supervise);

 private:
  struct Job : LoadedUnit {
    std::int64_t suspect;
    std::vector<std::pair<const Scene*, const Source*>> to_do{};
    std::int64_t failures = 0;
    std::size_t claimed = 0;
    std::size_t finished = 0;
  };

  void lead(parallel::WorkQueue& queue, const std::function<void()>& supervise,
            process::Processor& processor, StageClock& clock);
  void follow(process::Processor& processor, StageClock& clock);
  /// False if no object is waiting.
  bool process_one(process::Processor& processor, StageClock& clock);
  void load(parallel::WorkQueue& queue, std::int64_t unit);
  void write_finished(parallel::WorkQueue& queue);
  std::size_t waiting();

  const Plan& plan_;
  UnitReader& reader_;
  const process::Settings& processing_;
  Pass& pass_;
  std::vector<std::optional<process::Processor>> processors_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job> jobs_;
  std::size_t waiting_ = 0;
  bool dismissed_ = false;
  FirstError error_;
};

}  // namespace skysharp::commands
