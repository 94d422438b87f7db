#include "dry_run.hpp"

#include <fmt/format.h>

#include "groups.hpp"
#include "progress.hpp"

namespace skysharp::pipeline {
namespace {

constexpr Index kSampleUnits = 8;
/// Enough for a group's fixed costs not to count.
constexpr Index kGroupSample = 1000;
constexpr double kSampleSeconds = 5;

double seconds_per_object(const Plan& plan, FieldCache& fields, Recipe recipe) {
  const Index units = std::ssize(plan.units);
  const Index step =
      std::min(divide_up(units, kSampleUnits),
               recipe.method->in_groups ? divide_up(plan.objects, kGroupSample) : units);
  // Returns the number of objects that it visited.
  const auto sample = [&](const std::function<void(const LoadedUnit&)>& visit) {
    const Stopwatch pass;
    std::int64_t objects = 0;
    for (Index unit = 0; unit < units && pass.seconds() < kSampleSeconds; unit += step) {
      visit(read_unit(plan, fields, unit, /*set_aside=*/false));
      objects += plan.units[unit].objects;
    }
    return static_cast<double>(std::max<std::int64_t>(objects, 1));
  };
  Processor processor(recipe);
  Stopwatch watch;
  double in_group = 0;
  if (recipe.method->in_groups) {
    methods::Group group{.sum = [](std::span<double>) {}};
    const double members = sample([&](const LoadedUnit& loaded) {
      if (auto batch = members_of(loaded, 1); !batch.empty())
        group.batches.push_back(std::move(batch));
    });
    recipe.settings.shrinkage = methods::find_shrinkage(group, recipe.settings.threshold);
    in_group = watch.lap() / members;
  }
  StageClock unused;
  const double objects = sample([&](const LoadedUnit& loaded) {
    for (const survey::Entry& entry : loaded.entries)
      processor.process(entry, loaded.cutter, {}, unused);
  });
  return in_group + watch.seconds() / objects;
}

}  // namespace

void print_estimate(const Plan& plan, FieldCache& fields, const Recipe& recipe, int cores) {
  const auto objects = static_cast<double>(plan.objects);
  std::size_t row_bytes = sizeof(double) * plan.copied_columns.size();
  for (const Column& column : columns(plan.shear)) row_bytes += io::size_of(column.type);
  if (recipe.save_stamps) row_bytes += sizeof(float) * recipe.stamp.area();
  const double seconds = objects * seconds_per_object(plan, fields, recipe);
  fmt::print("Output: {:.1f} MB\nTime: about {} on {} ({:.3g} core-hours), writing aside\n",
             objects * static_cast<double>(row_bytes) / 1e6, duration(seconds / cores),
             counted(cores, "core"), seconds / 3600);
}

}  // namespace skysharp::pipeline
