#include "prepare/padding.hpp"

#include <vector>

#include "sky/stamp.hpp"

namespace skysharp::prepare {
namespace {

constexpr Index kShortestRun = 16;

struct Runs {
  std::vector<Box> boxes;
  /// Runs that end in noise, less those that do not.
  Index noisy_ends = 0;
};

/// Noise goes both up and down, and seldom repeats a value.
template <class Line>
bool looks_noisy(const Line& five) {
  const Eigen::Array4f steps = five.tail(4) - five.head(4);
  return (steps != 0).all() && (steps > 0).any() && (steps < 0).any();
}

/// `box_of` makes a box from the first pixel and the length of a run.
template <class Line, class BoxOf>
void find_runs(const Line& line, BoxOf box_of, Runs& runs) {
  constexpr Index kStep = kShortestRun / 2;
  for (Index probe = 0; probe + kStep < line.size(); probe += kStep) {
    const float value = line[probe];
    if (line[probe + kStep] != value) continue;
    Index first = probe;
    Index end = probe;
    while (first > 0 && line[first - 1] == value) --first;
    while (end < line.size() && line[end] == value) ++end;
    if (end - first < kShortestRun) continue;
    runs.boxes.push_back(box_of(first, end - first));
    if (first >= 5) runs.noisy_ends += looks_noisy(line.segment(first - 5, 5)) ? 1 : -1;
    if (end + 5 <= line.size()) runs.noisy_ends += looks_noisy(line.segment(end, 5)) ? 1 : -1;
    probe = end - kStep;
  }
}

}  // namespace

void discard_padding(Image& pixels) {
  Runs runs;
  for (Index row = 0; row < pixels.rows(); ++row) {
    find_runs(
        pixels.row(row), [row](Index first, Index length) { return Box{row, first, 1, length}; },
        runs);
  }
  for (Index col = 0; col < pixels.cols(); ++col) {
    find_runs(
        pixels.col(col), [col](Index first, Index length) { return Box{first, col, length, 1}; },
        runs);
  }
  if (runs.noisy_ends < 0) return;
  for (const Box& run : runs.boxes) crop(pixels, run) = kMissing;
}

}  // namespace skysharp::prepare
