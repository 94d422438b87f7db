#include "skysharp/pipeline/evaluate.hpp"

#include <fmt/format.h>

#include "evaluate_stamps.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/io/location.hpp"

namespace skysharp::pipeline {

Options EvaluateSettings::options() {
  return {inputs_option(inputs, "Outputs of run"),
          {"truth", &truth, "The true stamps, such as the truth.fits of simulate"},
          {"snr-edges", &snr_edges, "The SNRs at which one bin ends and the next begins", {1, 1e6}},
          {"output", &output, "Also write the table to this CSV file"},
          overwrite_option(overwrite)};
}

Outcome evaluate(const parallel::World& world, const EvaluateSettings& settings) {
  world.on_root([&] {
    if (!settings.output.empty()) {
      std::vector<Path> inputs = settings.inputs;
      inputs.push_back(io::Location::parse(settings.truth).file);
      io::require_output(settings.output, settings.overwrite, inputs);
    }
    const ResultTable table = evaluate_stamps(settings);
    fmt::print("{}", table.aligned());
    if (!settings.output.empty()) io::write_all(settings.output, table.csv());
  });
  return Outcome::complete;
}

}  // namespace skysharp::pipeline
