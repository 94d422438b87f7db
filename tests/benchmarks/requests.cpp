// Times a rank's requests for units, while rank 0 does nothing but answer. Run it on two ranks.

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "parallel/work_queue.hpp"

int main() {
  using namespace skysharp;
  constexpr int kUnits = 200'000;
  const parallel::World world;
  if (world.size() < 2) return 2;
  const std::vector<parallel::Run> runs{{0, kUnits}};
  parallel::WorkQueue queue(world, runs);
  const Stopwatch watch;
  int taken = 0;
  if (world.root()) {
    while (queue.tally().objects < kUnits) queue.serve();
  } else {
    for (; queue.next(); ++taken) queue.report({.objects = 1});
    fmt::print("{:.2f} microseconds a request\n", 1e6 * watch.seconds() / taken);
  }
  queue.finish();
}
