#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "parallel/dispatcher.hpp"
#include "parallel/world.hpp"

namespace skysharp::parallel {

/// One round of handing out units on demand. Rank 0 works too: it serves the others between its
/// own objects, and a second thread does so while it reads. Every rank makes one, takes units until
/// there are none, and calls `finish`.
class WorkQueue {
 public:
  /// Only rank 0 reads `runs`, which must outlive the queue.
  WorkQueue(const World& world, std::span<const Run> runs);

  /// Asks for the next unit ahead of time, so that `next` does not wait.
  void prefetch();
  /// Empty from the end of the round on.
  std::optional<std::int64_t> next();
  /// Answers waiting requests. Rank 0 must call it often; on other ranks it does nothing.
  void serve();
  /// Runs a step that may be slow and that makes no MPI call, while the others are still served.
  void unattended(const std::function<void()>& step);
  /// Ends the round for all ranks, once they finish the units that they hold.
  void close();
  /// Returns when no more messages are due. A unit that was prefetched and not taken is dropped.
  void finish();

  struct Tally {
    std::int64_t objects = 0;
    std::int64_t failures = 0;

    Tally& operator+=(const Tally& more) {
      objects += more.objects;
      failures += more.failures;
      return *this;
    }
  };
  /// Counts finished objects; on rank 0, `tally` includes those that the others reported.
  void report(const Tally& finished) { tally_ += finished; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  std::int64_t take(int rank);
  void answer_one();

  const World& world_;
  Dispatcher dispatcher_;
  int workers_;  ///< that rank 0 has yet to dismiss
  Tally tally_;
  bool closed_ = false;
  bool asked_ = false;
  bool dismissed_ = false;

  std::mutex serving_;  ///< the main thread holds it, except in `unattended`
  std::unique_lock<std::mutex> attending_{serving_};
  std::jthread deputy_;
};

/// Hands out the tasks of `runs` on demand, and returns when all are done. A task makes no MPI
/// call. If one throws, the rest are dropped and all ranks throw, as in World::together.
void share_out(const World& world, std::span<const Run> runs,
               const std::function<void(std::int64_t task)>& task);

}  // namespace skysharp::parallel
