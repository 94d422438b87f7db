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
  const Stopwatch watch;
  const auto for_each_sampled = [&](const std::function<void(const LoadedUnit&)>& visit) {
    const Stopwatch pass;
    for (Index unit = 0; unit < units && pass.seconds() < kSampleSeconds; unit += step)
      visit(read_unit(plan, fields, unit, /*set_aside=*/false));
  };
  if (recipe.method->in_groups) {
    methods::Group group{.sum = [](std::span<double>) {}};
    for_each_sampled([&](const LoadedUnit& loaded) {
      if (auto members = members_of(loaded, 1); !members.empty())
        group.batches.push_back(std::move(members));
    });
    recipe.settings.shrinkage = methods::find_shrinkage(group, {});
  }
  Processor processor(recipe);
  StageClock unused;
  double objects = 0;
  for_each_sampled([&](const LoadedUnit& loaded) {
    for (const survey::Entry& entry : loaded.entries)
      processor.process(entry, loaded.cutter, {}, unused);
    objects += static_cast<double>(loaded.entries.size());
  });
  return watch.seconds() / std::max(objects, 1.);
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
