#include "unit_reader.hpp"

#include "crash_log.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {
namespace {

survey::Field::Cutter flagging(Flag flag) {
  return [flag](const survey::Entry&) { return survey::Cutout{.flags = bit(flag)}; };
}

}  // namespace

LoadedUnit read_unit(const Plan& plan, FieldCache& fields, std::int64_t unit, bool set_aside) {
  const CrashLog::Suspect suspect(unit);
  const Plan::Unit& planned = plan.units[unit];
  const Plan::Field& planned_field = plan.fields[planned.field];
  survey::Field& field = fields.open(planned.field, planned_field);
  const std::vector<std::int64_t>& sizes = fields.unit_sizes();
  if (fields.objects() != planned_field.objects || planned.number >= std::ssize(sizes) ||
      sizes[planned.number] != planned.objects) {
    throw InputError(planned_field.settings.objects(), "has changed since the run began");
  }
  LoadedUnit loaded{unit, field.entries(planned.number), flagging(Flag::crashed)};
  try {
    if (!set_aside) loaded.cutter = field.read(planned.number);
  } catch (const InputError& error) {
    if (!plan.tolerates_bad_fields) throw;
    warn(error.what());
    loaded.cutter = flagging(Flag::unreadable);
  }
  return loaded;
}

}  // namespace skysharp::pipeline
