#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "gaps.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

/// Such as "42 s", "3 min 20 s" or "5 h 07 min".
std::string duration(double seconds);

/// Such as "1 core" or "2 cores".
std::string counted(std::int64_t count, const char* noun);

/// Prints the first lines of what may be a very long list, and then how many more there are.
void print_some(std::FILE* stream, const char* prefix, const std::vector<std::string>& lines);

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
void print_summary(const Tally& tally, std::span<const Timings> by_rank);

}  // namespace skysharp::pipeline
