#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "row.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

/// Such as "42 s", "3 min 20 s" or "5 h 07 min".
std::string duration(double seconds);

/// Such as "1 core" or "2 cores".
std::string counted(std::int64_t count, const char* noun);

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
class Summary {
 public:
  void count(std::span<const Row> rows);
  [[nodiscard]] std::int64_t with(Flag flag) const {
    return by_flag_[static_cast<std::size_t>(flag)];
  }
  void print(std::span<const Timings> by_rank) const;

 private:
  std::int64_t objects_ = 0;
  std::int64_t restored_ = 0;
  std::int64_t flagged_ = 0;
  std::array<std::int64_t, kFlagMeanings.size()> by_flag_{};
};

}  // namespace skysharp::pipeline
