#include "dry_run.hpp"

#include <fmt/format.h>

#include "progress.hpp"
#include "unit_reader.hpp"

namespace skysharp::pipeline {
namespace {

constexpr std::size_t kSampleUnits = 8;
constexpr double kSampleSeconds = 5;

double seconds_per_object(const Plan& plan, FieldCache& fields, const Recipe& recipe) {
  Processor processor(recipe);
  StageClock unused;
  const Stopwatch watch;
  double objects = 0;
  for (std::size_t i = 0; i < plan.units.size() && watch.seconds() < kSampleSeconds;
       i += (plan.units.size() + kSampleUnits - 1) / kSampleUnits) {
    const auto [entries, cutter] =
        read_unit(plan, fields, static_cast<std::int64_t>(i), /*set_aside=*/false);
    for (const survey::Entry& entry : entries) processor.process(entry, cutter, {}, unused);
    objects += static_cast<double>(entries.size());
  }
  return watch.seconds() / std::max(objects, 1.);
}

}  // namespace

void print_estimate(const Plan& plan, FieldCache& fields, const Recipe& recipe, int cores) {
  const auto objects = static_cast<double>(plan.objects);
  std::size_t row_bytes = sizeof(double) * plan.copied_columns.size();
  for (const Column& column : columns(plan.shear)) row_bytes += io::size_of(column.type);
  if (recipe.save_stamps) row_bytes += sizeof(float) * recipe.stamp.area();
  const double seconds = objects * seconds_per_object(plan, fields, recipe);
  fmt::print("Output: {:.1f} MB\nTime: about {} on {} cores ({:.3g} core-hours), writing aside\n",
             objects * static_cast<double>(row_bytes) / 1e6, duration(seconds / cores), cores,
             seconds / 3600);
}

}  // namespace skysharp::pipeline
