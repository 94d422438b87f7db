#include "commands/run/dry_run.hpp"

#include <fmt/format.h>

#include "commands/run/planning/planner.hpp"
#include "commands/run/run_setup.hpp"
#include "commands/run/work/groups.hpp"
#include "core/messages.hpp"
#include "core/stop.hpp"
#include "parallel/packing.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

constexpr Index kSampleUnits = 8;
/// Enough for a group's fixed costs not to count.
constexpr Index kGroupSample = 1000;
constexpr double kSampleSeconds = 5;

double seconds_per_object(const Plan& plan, UnitReader& reader, process::Settings processing) {
  const Index units = plan.units;
  const Index step =
      std::min(divide_up(units, kSampleUnits),
               processing.method->in_groups ? divide_up(plan.objects, kGroupSample) : units);
  // Returns the number of objects that it visited.
  const auto sample = [&](const std::function<void(const LoadedUnit&)>& visit) {
    const Stopwatch pass;
    std::int64_t objects = 0;
    for (Index unit = 0; unit < units && pass.seconds() < kSampleSeconds; unit += step) {
      stop_if_overdue();
      visit(reader.read(unit));
      objects += plan.unit(unit).objects;
    }
    return static_cast<double>(std::max<std::int64_t>(objects, 1));
  };
  process::Processor processor(processing);
  Stopwatch watch;
  double in_group = 0;
  if (processing.method->in_groups) {
    methods::Group group{.sum = [](std::span<double>) {}};
    const double members = sample([&](const LoadedUnit& loaded) {
      if (auto batch = members_of(loaded, 0, 1); !batch.empty())
        group.batches.push_back(std::move(batch));
    });
    processing.of_method.group = std::make_shared<methods::Shrinkage>(
        methods::find_shrinkage(group, methods::threshold_of(processing.of_method.arguments)));
    in_group = watch.lap() / members;
  }
  const double objects = sample([&](const LoadedUnit& loaded) {
    for (const Scene& scene : loaded.scenes) processor.process(scene);
  });
  return in_group + watch.seconds() / objects;
}

}  // namespace

Outcome dry_run(const parallel::World& world, const RunSettings& settings,
                process::Settings processing) {
  Listing listing;
  world.on_root([&] {
    listing = list_survey(settings, {});
    if (!settings.output.empty()) check_outputs(settings, listing.inputs);
  });
  parallel::broadcast(world, listing);
  Notes notes;
  const std::set<std::int64_t> no_crashers;
  identify(world, listing.sets, notes);
  const Inspector inspector(world, notes, /*thorough=*/true, no_crashers);
  const Plan plan = Planner(world, settings, listing, inspector).propose({}).plan;
  const int threads = world.threads(settings.threads);
  world.warn_of_waste(threads);
  world.on_root([&] {
    require_some_field(plan, settings);
    announce(plan, settings, world.size(), threads);
    const Staging staging = prepare_staging(plan, settings, processing);
    Copier nothing_to_copy({}, plan, staging);
    UnitReader reader(plan, staging, notes, nothing_to_copy, no_crashers);
    const auto objects = static_cast<double>(plan.objects);
    const std::size_t row_bytes = staging.output.row_bytes() + sizeof(float) * staging.stamp.area();
    const double seconds = objects * seconds_per_object(plan, reader, processing);
    const int cores = world.size() * threads;
    fmt::print("Output: {:.1f} MB\nTime: about {} on {} ({:.3g} core-hours), writing aside\n",
               objects * static_cast<double>(row_bytes) / 1e6, duration(seconds / cores),
               counted(cores, "core"), seconds / 3600);
    if (plan.objects == 0 && !settings.accept_gaps)
      throw InputError("there is no object to restore");
  });
  const bool all_read = std::ranges::all_of(
      plan.fields, [](const Plan::Field& field) { return field.error.empty(); });
  return all_read || settings.accept_gaps ? Outcome::complete : Outcome::bad_input;
}

}  // namespace skysharp::commands
