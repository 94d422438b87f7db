#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct EvaluateSettings {
  std::vector<Path> inputs;
  Path truth;
  std::vector<std::int64_t> snr_edges{10, 30, 50, 70, 90, 150, 300, 1000};
  bool shear = false;
  std::string select;
  std::string weight_column;
  double half_weight_snr = 0;
  Path output;
  Path maps;
  bool overwrite = false;

  Options options();
};

/// Prints a table that scores each input, and may write it as CSV.
Outcome evaluate(const parallel::World& world, const EvaluateSettings& settings);

}  // namespace skysharp::commands
