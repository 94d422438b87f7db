#include "commands/run/work/rounds.hpp"

#include <fmt/format.h>

#include "commands/run/work/progress.hpp"
#include "core/stop.hpp"

namespace skysharp::commands {
namespace {

using Count = parallel::WorkQueue::Tally;

/// The rate is judged on 1% of the objects at least, so that one bad field does not stop a survey.
bool too_many_failures(const Count& tally, const RunSettings& settings, const Plan& plan) {
  return tally.objects >= std::clamp<std::int64_t>(plan.objects / 100, 500, 1'000'000) &&
         static_cast<double>(tally.failures) >
             settings.max_failure_rate * static_cast<double>(tally.objects);
}

std::int64_t objects_done(const Plan& plan, const std::vector<parallel::Run>& pending) {
  std::int64_t done = plan.objects;
  for (const parallel::Run& run : pending)
    done -= plan.position(run.end) - plan.position(run.first);
  return done;
}

}  // namespace

void work_in_rounds(const parallel::World& world, const RunSettings& settings, const Plan& plan,
                    const Preparation& prepare, WorkerPool& workers, Pass& pass) {
  std::vector pending = pass.pending_units();
  std::int64_t done = objects_done(plan, pending);
  if (done > 0 && world.root()) fmt::print("Resuming after {} objects\n", done);
  Progress progress(plan.objects, done);
  Count earlier_rounds;
  std::optional<Count> alarm;
  while (!pending.empty()) {
    Timings spent = prepare(pending);
    parallel::WorkQueue queue(world, pending);
    const Stopwatch round;
    const auto supervise = [&] {
      if (stop_requested()) queue.close();
      if (!world.root()) return;
      Count so_far = earlier_rounds;
      so_far += queue.tally();
      if (too_many_failures(so_far, settings, plan)) alarm = so_far;
      if (alarm || round.seconds() > settings.checkpoint_interval) queue.close();
      progress.show(done + queue.tally().objects);
    };
    world.together([&] { add(spent, workers.work(queue, supervise)); });
    earlier_rounds += queue.tally();
    pass.checkpoint(spent);

    pending = pass.pending_units();
    done = objects_done(plan, pending);
    if (pending.empty()) break;
    world.on_root([&] {
      if (!alarm) return;
      throw std::runtime_error(fmt::format(
          "{}: stopped, since {} of {} objects had no data, no noise, a bad PSF or an error; check "
          "the inputs, or resume with a higher --max-failure-rate",
          settings.output.string(), alarm->failures, alarm->objects));
    });
    if (world.any(stop_requested())) {
      throw Stopped(fmt::format("Stopped after {} of {} objects", done, plan.objects));
    }
  }
}

}  // namespace skysharp::commands
