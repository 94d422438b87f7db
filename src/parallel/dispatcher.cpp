#include "parallel/dispatcher.hpp"

namespace skysharp::parallel {

/// A rank stays on a run until it is used up, so every unfinished run has one.
std::size_t Dispatcher::most_in_need() const {
  std::size_t best = kNone;
  for (const std::size_t run : run_of_) {
    if (left(run) == 0) continue;
    if (best == kNone || left(run) * started_[best].ranks > left(best) * started_[run].ranks)
      best = run;
  }
  return best;
}

std::optional<std::int64_t> Dispatcher::next(int rank) {
  std::size_t& run = run_of_[rank];
  while (left(run) == 0) {
    if (started_.size() < runs_.size()) {
      run = started_.size();
      started_.emplace_back();
    } else if (run = most_in_need(); run == kNone) {
      return std::nullopt;
    }
    ++started_[run].ranks;
  }
  return runs_[run].first + started_[run].taken++;
}

}  // namespace skysharp::parallel
