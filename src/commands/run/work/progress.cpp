#include "commands/run/work/progress.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <unistd.h>

#include "core/messages.hpp"

namespace skysharp::commands {

namespace {

/// mpirun gives its ranks a terminal even when its own output goes to a file.
bool on_terminal() {
  return isatty(STDOUT_FILENO) != 0 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr;
}

}  // namespace

Progress::Progress(std::int64_t total, std::int64_t done_before)
    : total_(total),
      done_before_(done_before),
      terminal_(on_terminal()),
      next_time_(terminal_ ? 0.2 : 1) {}

Progress::~Progress() {
  if (line_open_) std::fputs("\r\033[K", stdout);
}

void Progress::show(std::int64_t done) {
  const double seconds = watch_.seconds();
  if (seconds < next_time_ || done == done_before_) return;
  // A log gets its lines less and less often, down to one a minute.
  next_time_ = seconds + (terminal_ ? 0.2 : std::min(seconds, 60.));
  const double rate = static_cast<double>(done - done_before_) / seconds;
  const std::string line =
      fmt::format("{} of {} objects ({}%), {:.0f} a second, {} left", done, total_,
                  100 * done / total_, rate, duration(static_cast<double>(total_ - done) / rate));
  fmt::print("{}{}{}", terminal_ ? "\r\033[K" : "", line, terminal_ ? "" : "\n");
  std::fflush(stdout);
  line_open_ = terminal_;
}

void print_summary(const results::Tally& tally, std::span<const Timings> by_rank) {
  fmt::print("Restored {} of {} objects; {} flagged\n", tally.restored, tally.objects,
             tally.objects - tally.unflagged);
  for (std::size_t i = 0; i < kFlagMeanings.size(); ++i) {
    if (tally.by_flag[i] > 0)
      fmt::print("  {:>9} {:<13} {}\n", tally.by_flag[i], kFlagMeanings[i].name,
                 kFlagMeanings[i].meaning);
  }
  if (tally.objects == 0) return;
  Timings total{};
  for (const Timings& rank : by_rank) add(total, rank);
  const double all = std::accumulate(total.begin(), total.end(), 0.);
  fmt::print("Time by stage, over all ranks and threads\n");
  for (std::size_t i = 0; i < total.size(); ++i) {
    fmt::print("  {:<10} {:>10.2f} s {:>9.3f} ms an object {:>4.0f}%\n", kStageNames[i], total[i],
               1e3 * total[i] / static_cast<double>(tally.objects), 100 * total[i] / all);
  }
}

}  // namespace skysharp::commands
