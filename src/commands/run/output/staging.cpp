#include "commands/run/output/staging.hpp"

namespace skysharp::commands {

Staging::Staging(Schema measured, const Plan& plan, const Box& saved)
    : stamp(saved),
      output(std::move(measured)),
      field(output.add<std::int32_t>("field", "1", "The row of /fields")),
      first_copied(output.columns().size()),
      flags(output.key<Flags>("flags")),
      stamp_checksum(output.key<std::uint32_t>("stamp_checksum")) {
  for (std::size_t i = 0; i < plan.fractional.size(); ++i) {
    output.add({plan.copy_columns[i], plan.fractional[i] ? Type::float64 : Type::int64,
                "as in the catalogue", "Copied from the catalogue"});
  }
  staged = output;
  index = staged.add<std::int64_t>("", "", "");
}

}  // namespace skysharp::commands
