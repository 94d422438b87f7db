#include "plan.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "row.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/table.hpp"

namespace skysharp::pipeline {
namespace {

/// What a rank found in the fields that it opened.
struct Findings {
  std::vector<Plan::Unit> units;
  std::vector<Box> stamps;
  std::vector<std::int32_t> unreadable;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::set<std::string> fractional_columns;
};

void check_copied_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.empty() || name == "." || name.find('/') != std::string::npos ||
        std::ranges::count(names, name) > 1) {
      throw InputError("copy-columns: '" + name + "' is repeated, or cannot name a dataset");
    }
    if (std::ranges::any_of(columns(), [&](const Column& column) { return name == column.name; })) {
      throw InputError("copy-columns: the output has its own '" + name +
                       "'; write it in capitals to have both");
    }
  }
}

void check_copied_columns(const survey::FieldSettings& field, const std::vector<std::string>& names,
                          Findings& findings) {
  if (names.empty()) return;
  if (field.catalog.empty())
    throw InputError(field.pixels(), "has no --catalog to copy columns from");
  const std::unique_ptr<io::Table> table = io::open_table(io::Location::parse(field.catalog));
  for (const std::string& name : names) {
    const io::Table::Column column = table->require({name});
    if (!table->integers(column) && !table->numbers(column).empty())
      findings.fractional_columns.insert(name);
  }
}

}  // namespace

survey::Field& FieldCache::open(std::size_t index, const Plan::Field& field) {
  if (!field_ || index != index_ || readable_ != field.error.empty()) {
    field_.reset();
    readable_ = field.error.empty();
    field_ = readable_ ? survey::open_field(field.settings)
                       : survey::open_unreadable_field(field.settings);
    unit_sizes_ = field_->unit_sizes();
    objects_ = std::reduce(unit_sizes_.begin(), unit_sizes_.end());
    index_ = index;
  }
  return *field_;
}

Plan make_plan(const parallel::World& world, const std::vector<survey::FieldSettings>& survey,
               const RunSettings& settings, FieldCache& cache) {
  const std::vector<std::string>& copy_columns = settings.copy_columns;
  const auto start = [&](std::int64_t part) { return std::ssize(survey) * part / settings.parts; };
  const std::span fields(survey.begin() + start(settings.part - 1),
                         survey.begin() + start(settings.part));
  Plan plan;
  plan.tolerates_bad_fields = survey.size() > 1;
  plan.shear = settings.shear;
  for (const survey::FieldSettings& field : fields)
    plan.fields.emplace_back(Plan::Field{field}).settings.for_shear = settings.shear;

  Findings mine;
  world.together([&] {
    check_copied_names(copy_columns);
    // Downwards, so that the field left open is the one needed first.
    for (auto index = static_cast<std::int32_t>(fields.size()); index-- > 0;) {
      if (index % world.size() != world.rank()) continue;
      Plan::Field& field = plan.fields[index];
      try {
        survey::Field& opened = cache.open(index, field);
        std::ranges::copy(opened.check(), std::back_inserter(mine.warnings));
        check_copied_columns(field.settings, copy_columns, mine);
        mine.stamps.push_back(opened.stamp());
      } catch (const InputError& error) {
        if (!plan.tolerates_bad_fields) throw;
        mine.unreadable.push_back(index);
        mine.errors.push_back(field.error = error.what());
      }
      for (std::int32_t number = 0;
           const std::int64_t objects : cache.open(index, field).unit_sizes()) {
        mine.units.push_back({index, number++, objects, 0});
      }
    }
  });

  plan.warnings = world.join(mine.warnings);
  const std::vector<std::string> errors = world.join(mine.errors);
  for (std::size_t i = 0; const std::int32_t index : world.join(mine.unreadable))
    plan.fields[index].error = errors[i++];
  if (errors.size() == survey.size())
    throw parallel::SharedError(plan.fields.front().error, /*from_input=*/true);
  const std::vector<Box> stamps = world.join(mine.stamps);
  if (!stamps.empty()) plan.ready_cut = stamps.front();
  if (std::ranges::count(stamps, plan.ready_cut) != std::ssize(stamps)) {
    throw parallel::SharedError(
        "a survey's cubes must all have stamps of one size, with no images among them",
        /*from_input=*/true);
  }

  for (const std::string& name : copy_columns) {
    plan.copied_columns.push_back({name, !world.any(mine.fractional_columns.contains(name))});
  }

  plan.units = world.join(mine.units);
  std::ranges::sort(plan.units, {},
                    [](const Plan::Unit& unit) { return std::pair(unit.field, unit.number); });
  for (Plan::Unit& unit : plan.units) plan.fields[unit.field].objects += unit.objects;
  for (std::int64_t position = 0; Plan::Unit & unit : plan.units)
    unit.position = std::exchange(position, position + unit.objects);
  for (Plan::Field& field : plan.fields)
    field.first_row = std::exchange(plan.objects, plan.objects + field.objects);
  return plan;
}

}  // namespace skysharp::pipeline
