#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/stopwatch.hpp"

namespace skysharp {

enum class Stage : std::uint8_t { read, cut, transform, restore, measure, write, checkpoint, wait };

inline constexpr std::array kStageNames{"read",    "cut",   "transform",  "restore",
                                        "measure", "write", "checkpoint", "wait"};

/// Seconds by stage, summed over threads.
using Timings = std::array<double, kStageNames.size()>;

inline void add(Timings& total, const Timings& more) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] += more[i];
}

/// A later job may have more ranks than the first.
inline void add_by_rank(std::vector<Timings>& totals, const std::vector<Timings>& more) {
  for (std::size_t rank = 0; rank < more.size(); ++rank)
    add(totals[rank % totals.size()], more[rank]);
}

/// Divides one thread's time among the stages.
class StageClock {
 public:
  /// Books the time since the last call.
  void book(Stage stage) { timings[std::to_underlying(stage)] += watch_.lap(); }

  Timings timings{};

 private:
  Stopwatch watch_;
};

}  // namespace skysharp
