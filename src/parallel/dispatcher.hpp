#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace skysharp::parallel {

/// Consecutive units that are cheaper for one rank than for several, such as those of one field.
struct Run {
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

/// Decides which unit a rank gets next. Each keeps to a run of its own, in order, and when none is
/// left it helps with the one that has most left for each rank on it.
class Dispatcher {
 public:
  /// The runs must outlive it.
  Dispatcher(std::span<const Run> runs, int ranks) : runs_(runs), run_of_(ranks, kNone) {}

  std::optional<std::int64_t> next(int rank);

 private:
  static constexpr std::size_t kNone = -1;

  struct Started {
    std::size_t taken = 0;
    std::size_t ranks = 0;
  };

  [[nodiscard]] std::size_t left(std::size_t run) const {
    return run == kNone ? 0 : runs_[run].size() - started_[run].taken;
  }
  [[nodiscard]] std::size_t most_in_need() const;

  std::span<const Run> runs_;
  std::vector<std::size_t> run_of_;
  std::vector<Started> started_;
};

}  // namespace skysharp::parallel
