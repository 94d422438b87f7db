#include "commands/run/work/groups.hpp"

#include <numeric>
#include <optional>
#include <utility>

#include "commands/run/work/crash_log.hpp"
#include "core/first_error.hpp"
#include "core/stop.hpp"
#include "prepare/cutting.hpp"

namespace skysharp::commands {

std::vector<methods::Member> members_of(const LoadedUnit& loaded, std::int64_t suspect,
                                        int threads) {
  const std::vector sources = loaded.sources();
  std::vector<std::optional<methods::Member>> found(sources.size());
  FirstError error;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t i = 0; i < found.size(); ++i) {
    error.guard([&] {
      const CrashLog::Suspect suspected(suspect);
      try {
        const Cutout cutout = prepare::cut_out(*sources[i].first, *sources[i].second);
        if ((cutout.flags & kNotRestored) == 0)
          found[i].emplace(Likelihood(cutout.stamp, cutout.window));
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

Groups::Groups(const parallel::World& world, std::int64_t group_size, const Plan& plan,
               UnitReader& reader, Pass& pass, int threads)
    : world_(world),
      plan_(plan),
      reader_(reader),
      pass_(pass),
      threads_(threads),
      count_(std::max<std::int64_t>((plan.objects + group_size / 2) / group_size, 1)) {}

std::int64_t Groups::group_of(std::int64_t unit) const {
  return plan_.position(unit) * count_ / plan_.objects;
}

std::int64_t Groups::first_unit_of(std::int64_t group) const {
  std::int64_t low = 0;
  for (std::int64_t high = plan_.units; low < high;) {
    const std::int64_t middle = std::midpoint(low, high);
    group_of(middle) < group ? low = middle + 1 : high = middle;
  }
  return low;
}

Timings Groups::prepare(std::vector<parallel::Run>& pending, methods::Settings& settings) {
  const std::int64_t wanted = group_of(pending.front().first);
  const std::int64_t first = first_unit_of(wanted);
  const std::int64_t end = first_unit_of(wanted + 1);
  std::erase_if(pending, [&](const parallel::Run& run) { return run.first >= end; });
  pending.back().end = std::min(pending.back().end, end);
  if (std::exchange(current_, wanted) == wanted) return {};

  const Stopwatch watch;
  methods::Group group{.sum =
                           [&](std::span<double> values) {
                             world_.together(stop_if_overdue);
                             world_.sum(values);
                           },
                       .threads = threads_};
  world_.together([&] {
    const auto first_of = [&](std::int64_t rank) {
      return first + (end - first) * rank / world_.size();
    };
    for (std::int64_t unit = first_of(world_.rank()); unit < first_of(world_.rank() + 1); ++unit) {
      stop_if_overdue();
      const LoadedUnit loaded = reader_.read(unit);
      // Even if it can be read later on, the others will have been restored without it.
      pass_.note_failure(unit, loaded.error);
      auto members = members_of(loaded, reader_.suspect(unit), threads_);
      if (!members.empty()) group.batches.push_back(std::move(members));
    }
  });
  settings.group = std::make_shared<methods::Shrinkage>(
      methods::find_shrinkage(group, methods::threshold_of(settings.arguments)));
  Timings spent{};
  spent[std::to_underlying(Stage::restore)] = threads_ * watch.seconds();
  return spent;
}

}  // namespace skysharp::commands
