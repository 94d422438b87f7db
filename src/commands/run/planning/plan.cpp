#include "commands/run/planning/plan.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "skysharp/core/error.hpp"

namespace skysharp::commands {

void Plan::sum_up() {
  objects = units = 0;
  fractional.assign(copy_columns.size(), false);
  std::optional<Box> stamp;
  for (Field& field : fields) {
    field.first_row = std::exchange(objects, objects + field.objects());
    field.first_unit = std::exchange(units, units + field.partition.units());
    for (std::size_t i = 0; i < field.fractional.size(); ++i)
      fractional[i] = fractional[i] || field.fractional[i];
    if (!field.error.empty() && field.origin != Origin::kept) continue;
    if (stamp && *stamp != field.ready_cut) {
      throw InputError(
          field.settings.pixels(),
          "a survey's cubes must all have stamps of one size, with no images among them");
    }
    stamp = field.ready_cut;
  }
  ready_cut = stamp.value_or(Box());
}

Plan::Unit Plan::unit(std::int64_t number) const {
  const auto field = std::ranges::upper_bound(fields, number, {}, &Field::first_unit) - 1;
  const std::int64_t within = number - field->first_unit;
  return {static_cast<std::int32_t>(field - fields.begin()), within,
          field->first_row + field->partition.start(within), field->partition.size(within)};
}

std::int64_t Plan::position(std::int64_t unit) const {
  return unit < units ? this->unit(unit).position : objects;
}

bool Plan::copies() const {
  return std::ranges::any_of(fields,
                             [](const Field& field) { return field.origin != Origin::fresh; });
}

}  // namespace skysharp::commands
