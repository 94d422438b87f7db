#include "staging.hpp"

namespace skysharp::pipeline {

Staging::Staging(Schema measured, const Plan& plan, const Box& saved)
    : stamp(saved),
      output(std::move(measured)),
      first_copied(output.columns().size()),
      field(output.key<std::int32_t>("field")),
      flags(output.key<Flags>("flags")) {
  for (std::size_t i = 0; i < plan.fractional.size(); ++i) {
    output.add({plan.copy_columns[i], plan.fractional[i] ? Type::float64 : Type::int64,
                "as in the catalogue", "Copied from the catalogue"});
  }
  staged = output;
  index = staged.add<std::int64_t>("", "", "");
}

}  // namespace skysharp::pipeline
