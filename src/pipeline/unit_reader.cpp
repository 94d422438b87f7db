#include "unit_reader.hpp"

#include <fmt/format.h>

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
  survey::Field& field = fields.open(planned.field, plan.fields[planned.field]);
  LoadedUnit loaded{field.entries(planned.number), flagging(Flag::crashed)};
  try {
    if (!set_aside) loaded.cutter = field.read(planned.number);
  } catch (const InputError& error) {
    if (!plan.tolerates_bad_fields) throw;
    fmt::print(stderr, "skysharp: warning: {}\n", error.what());
    loaded.cutter = flagging(Flag::unreadable);
  }
  return loaded;
}

}  // namespace skysharp::pipeline
