// Orderly stops, for a scheduler's warning or a time limit. They concern the whole process.

#pragma once

#include <stdexcept>

namespace skysharp {

/// Ends a command whose work is saved, with status 75.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// From now on, SIGUSR1 and SIGTERM ask for a stop instead of ending the process. So does the
/// passing of `time_limit` seconds, unless that is 0.
void listen_for_stops(double time_limit);

/// For work that a resumed job could only begin again: from now on, a signal alone makes it
/// overdue.
void outlast_time_limit();

/// Whether to take no more work.
bool stop_requested();
/// Whether to drop even the work in hand, since the request has waited long enough.
bool stop_overdue();
/// Throws Stopped if so. Every long loop calls it.
void stop_if_overdue();

}  // namespace skysharp
