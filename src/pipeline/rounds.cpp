#include "rounds.hpp"

#include <fmt/format.h>

#include "progress.hpp"

namespace skysharp::pipeline {
namespace {

using Tally = parallel::WorkQueue::Tally;

/// The rate is judged on 1% of the objects at least, so that one bad field does not stop a survey.
bool too_many_failures(const Tally& tally, const RunSettings& settings, const Plan& plan) {
  return tally.objects >= std::clamp<std::int64_t>(plan.objects / 100, 500, 1'000'000) &&
         static_cast<double>(tally.failures) >
             settings.max_failure_rate * static_cast<double>(tally.objects);
}

std::int64_t objects_done(const Plan& plan, const std::vector<parallel::Run>& pending) {
  std::int64_t done = plan.objects;
  for (const parallel::Run& run : pending) {
    for (const std::int64_t unit : run) done -= plan.units[unit].objects;
  }
  return done;
}

}  // namespace

bool work_in_rounds(const parallel::World& world, const RunSettings& settings, const Plan& plan,
                    const Preparation& prepare, Crew& crew, Output& output,
                    const Stopwatch& since_start) {
  const auto must_stop = [&] {
    return stop_requested() ||
           (settings.time_limit > 0 && since_start.seconds() > settings.time_limit);
  };
  std::vector pending = output.pending_units();
  std::int64_t done = objects_done(plan, pending);
  if (done > 0 && world.root()) fmt::print("Resuming after {} objects\n", done);
  std::optional<Progress> progress(std::in_place, plan.objects, done);
  Tally earlier_rounds;
  std::optional<Tally> alarm;
  while (!pending.empty()) {
    Timings spent = prepare(pending);
    parallel::WorkQueue queue(world, pending);
    const Stopwatch round;
    const auto supervise = [&] {
      if (must_stop()) queue.close();
      if (!world.root()) return;
      Tally so_far = earlier_rounds;
      if (too_many_failures(so_far += queue.tally(), settings, plan)) alarm = so_far;
      if (alarm || round.seconds() > settings.checkpoint_interval) queue.close();
      progress->show(done + queue.tally().objects);
    };
    world.together([&] { add(spent, crew.work(queue, supervise)); });
    earlier_rounds += queue.tally();
    output.checkpoint(spent);

    pending = output.pending_units();
    done = objects_done(plan, pending);
    if (pending.empty()) break;
    world.on_root([&] {
      if (!alarm) return;
      throw std::runtime_error(fmt::format(
          "{}: stopped, since {} of {} objects had no data, no noise, a bad PSF or an error; check "
          "the inputs, or resume with a higher --max-failure-rate",
          settings.output.string(), alarm->failures, alarm->objects));
    });
    if (world.any(must_stop())) {
      progress.reset();
      if (world.root())
        fmt::print("Stopped after {} of {} objects; the same command resumes\n", done,
                   plan.objects);
      return false;
    }
  }
  return true;
}

}  // namespace skysharp::pipeline
