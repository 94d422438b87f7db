#include "commands/run/work/unit_reader.hpp"

#include <numeric>

#include "commands/run/planning/inspection.hpp"
#include "commands/run/work/crash_log.hpp"
#include "core/failure.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

std::vector<std::pair<const Scene*, const Source*>> LoadedUnit::sources() const {
  std::vector<std::pair<const Scene*, const Source*>> all;
  for (const Scene& scene : scenes) {
    for (const Source& source : scene.sources) all.emplace_back(&scene, &source);
  }
  return all;
}

std::int64_t UnitReader::suspect(std::int64_t unit) const {
  return static_cast<std::int64_t>(checksum(plan_.fields[plan_.unit(unit).field].identity, unit) >>
                                   1U);
}

void UnitReader::open(const Plan::Field& planned) {
  open_->field.reset();
  open_->has_delivered = false;
  std::unique_ptr<survey::Field> field = planned.error.empty()
                                             ? open_planned(planned, notes_)
                                             : survey::open_unreadable_field(planned.settings);
  if (field->partition() != planned.partition)
    throw InputError(planned.settings.objects(), "has changed during the run");
  open_->field = std::move(field);
}

void UnitReader::list(const Plan::Unit& unit, std::vector<Source> sources,
                      LoadedUnit& loaded) const {
  loaded.scenes = {{.sources = std::move(sources), .flags = bit(Flag::unreadable)}};
  loaded.results = {Table(staging_.staged, unit.objects),
                    Image(unit.objects, staging_.stamp.area())};
  for (std::int64_t i = 0; const Source& source : loaded.scenes[0].sources) {
    const Record row = loaded.results.rows[i++];
    const bool known = source.row != Staging::kUnknown;
    row.set(staging_.field, unit.field);
    row.set(staging_.index, known ? plan_.fields[unit.field].first_row + source.row : source.row);
    if (!known) continue;
    for (std::size_t next = staging_.first_copied;
         const survey::CatalogColumn& copied : open_->field->copied_columns()) {
      const Column& column = staging_.output.columns()[next++];
      if (column.type == Type::float64) {
        row.set(Key<double>{column.offset},
                std::visit([&](auto& all) { return static_cast<double>(all[source.input_row]); },
                           copied));
      } else if (const auto* whole = std::get_if<std::vector<std::int64_t>>(&copied)) {
        row.set(Key<std::int64_t>{column.offset}, (*whole)[source.input_row]);
      }
    }
  }
}

void UnitReader::load(const Plan::Unit& unit, LoadedUnit& loaded) {
  const Plan::Field& planned = plan_.fields[unit.field];
  std::vector<std::int64_t> rows(unit.objects);
  if (planned.origin == Plan::Origin::kept) {
    std::ranges::iota(rows, planned.partition.start(unit.number));
    loaded.results = copier_.copy(unit.field, rows);
    return;
  }
  if (!planned.error.empty()) {
    if (!open_->field) open(planned);
    list(unit, open_->field->sources(unit.number), loaded);
    return;
  }
  if (!planned.obstacle.empty()) throw InputError(planned.obstacle);
  if (!open_->field) open_->inputs.watch([&](bool /*afresh*/) { open(planned); });
  list(unit, open_->field->sources(unit.number), loaded);

  if (planned.origin == Plan::Origin::mended) {
    std::ranges::transform(loaded.scenes[0].sources, rows.begin(), &Source::row);
    // A unit fails as a whole, so its first row tells.
    if (UnitResults earlier = copier_.copy(unit.field, rows);
        (earlier.rows[0][staging_.flags] & kGaps) == 0) {
      loaded = {.unit = loaded.unit, .results = std::move(earlier)};
      return;
    }
  }
  if (crashers_.contains(suspect(loaded.unit))) {
    loaded.scenes[0].flags = bit(Flag::crashed);
    throw InputError(planned.settings.pixels(), "a unit of its objects crashed two jobs");
  }
  std::vector<Scene> scenes;
  open_->inputs.watch([&](bool afresh) {
    if (afresh) open(planned);
    if (!open_->warnings) open_->warnings = open_->field->check();
    scenes = open_->field->read(unit.number);
  });
  loaded.scenes = std::move(scenes);
  open_->has_delivered = true;
  if (unit.number == 0) std::ranges::for_each(*open_->warnings, warn);
}

LoadedUnit UnitReader::read(std::int64_t number) {
  const CrashLog::Suspect suspected(suspect(number));
  const Plan::Unit unit = plan_.unit(number);
  const Plan::Field& planned = plan_.fields[unit.field];
  if (!open_ || open_->index != unit.field)
    open_.emplace(Open{unit.field, InputWatch(planned.settings, planned.identity, notes_)});

  LoadedUnit loaded{number};
  std::string error = failure_of(planned.settings.pixels(), [&] { load(unit, loaded); });
  const bool known_to_fail = planned.origin != Plan::Origin::kept && !planned.error.empty();
  if (error.empty() && !known_to_fail) return loaded;

  constexpr std::int64_t kUnknown = Staging::kUnknown;
  if (loaded.scenes.empty())
    list(unit, std::vector(unit.objects, Source{kUnknown, kUnknown, kUnknown}), loaded);
  if (known_to_fail) return loaded;
  loaded.error = std::move(error);
  // A failure may pass, so the next unit starts again, unless starting again has just failed too.
  if (open_->has_delivered || !open_->inputs.holds()) open_->field.reset();
  return loaded;
}

}  // namespace skysharp::commands
