#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/timings.hpp"
#include "results/tally.hpp"

namespace skysharp::commands {

/// Shows the count, the rate and the time left: in place on a terminal, and else as plain lines.
class Progress {
 public:
  Progress(std::int64_t total, std::int64_t done_before);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call after every object.
  void show(std::int64_t done);

 private:
  std::int64_t total_;
  std::int64_t done_before_;
  bool terminal_;
  bool line_open_ = false;
  double next_time_;
  Stopwatch watch_;
};

/// What a run ends by printing.
void print_summary(const results::Tally& tally, std::span<const Timings> by_rank);

}  // namespace skysharp::commands
