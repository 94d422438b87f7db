#include "groups.hpp"

#include <optional>

#include "crash_log.hpp"
#include "skysharp/core/first_error.hpp"

namespace skysharp::pipeline {

std::vector<methods::Member> members_of(const LoadedUnit& loaded, int threads) {
  std::vector<std::optional<methods::Member>> found(loaded.entries.size());
  FirstError error;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t i = 0; i < found.size(); ++i) {
    error.guard([&] {
      const CrashLog::Suspect suspect(loaded.unit);
      try {
        const survey::Cutout cutout = loaded.cutter(loaded.entries[i]);
        if ((cutout.flags & kNotRestored) == 0)
          found[i].emplace(methods::Problem(cutout.observation, cutout.window));
      } catch (const std::runtime_error&) {
        found[i].reset();  // It fails again when it is restored, and is reported then.
      }
    });
  }
  error.rethrow();
  std::vector<methods::Member> members;
  for (std::optional<methods::Member>& member : found) {
    if (member && member->start().allFinite()) members.push_back(std::move(*member));
  }
  return members;
}

Groups::Groups(const parallel::World& world, const RunSettings& settings, const Plan& plan,
               FieldCache& fields, const Output& output, int threads)
    : world_(world),
      plan_(plan),
      fields_(fields),
      output_(output),
      threads_(threads),
      count_(std::max<std::int64_t>((plan.objects + settings.group_size / 2) / settings.group_size,
                                    1)) {}

std::int64_t Groups::group_of(const Plan::Unit& unit) const {
  return unit.position * count_ / plan_.objects;
}

Timings Groups::prepare(std::vector<parallel::Run>& pending, methods::Settings& settings) {
  const std::int64_t wanted = group_of(plan_.units[pending.front().front()]);
  for (parallel::Run& run : pending)
    std::erase_if(run, [&](std::int64_t unit) { return group_of(plan_.units[unit]) != wanted; });
  std::erase(pending, parallel::Run());
  if (std::exchange(current_, wanted) == wanted) return {};

  const Stopwatch watch;
  methods::Group group{.sum = [&](std::span<double> values) { world_.sum(values); },
                       .threads = threads_};
  world_.together([&] {
    const auto start_of = [&](std::int64_t number) {
      const auto earlier = [&](const Plan::Unit& unit) { return group_of(unit) < number; };
      return std::ranges::partition_point(plan_.units, earlier) - plan_.units.begin();
    };
    const auto first_of = [&](std::int64_t rank) {
      return start_of(wanted) + (start_of(wanted + 1) - start_of(wanted)) * rank / world_.size();
    };
    for (std::int64_t unit = first_of(world_.rank()); unit < first_of(world_.rank() + 1); ++unit) {
      auto members = members_of(read_unit(plan_, fields_, unit, output_.set_aside(unit)), threads_);
      if (!members.empty()) group.batches.push_back(std::move(members));
    }
  });
  settings.shrinkage = methods::find_shrinkage(group, settings.threshold);
  Timings spent{};
  spent[static_cast<std::size_t>(Stage::restore)] = threads_ * watch.seconds();
  return spent;
}

}  // namespace skysharp::pipeline
