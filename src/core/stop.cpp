#include "core/stop.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <limits>

#include "core/stopwatch.hpp"

namespace skysharp {
namespace {

// In seconds. mpirun kills its ranks one second after it passes SIGTERM on. A time limit can wait
// longer, so that even a very short job gets something done.
constexpr double kSignalGrace = 0.3;
constexpr double kTimeLimitGrace = 2;
constexpr double kNever = std::numeric_limits<double>::infinity();

const Stopwatch process;
std::atomic<double> signalled_at = kNever;
std::atomic<double> deadline = kNever;
std::atomic<bool> outlasts = false;

}  // namespace

void listen_for_stops(double time_limit) {
  if (time_limit > 0) deadline = process.seconds() + time_limit;
  for (const int signal : {SIGUSR1, SIGTERM}) {
    std::signal(signal, [](int) {
      if (signalled_at == kNever) signalled_at = process.seconds();
    });
  }
}

void outlast_time_limit() { outlasts = true; }

bool stop_requested() { return signalled_at != kNever || process.seconds() > deadline; }

bool stop_overdue() {
  const double now = process.seconds();
  return now > signalled_at + kSignalGrace || (!outlasts && now > deadline + kTimeLimitGrace);
}

void stop_if_overdue() {
  if (stop_overdue()) throw Stopped("Stopped");
}

}  // namespace skysharp
