#include "commands/run/run_setup.hpp"

#include <fmt/format.h>

#include "commands/run/mosaic.hpp"
#include "core/messages.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

void check_outputs(const RunSettings& settings, const std::vector<Path>& inputs) {
  io::require_output(settings.output, /*overwrite=*/true, inputs);
  if (io::has_extension(settings.output, ".fits"))
    throw InputError(settings.output,
                     "would be HDF5; name it .h5, and make FITS of it with export");
  if (settings.mosaic.empty()) return;
  io::require_output(mosaic_of_part(settings), /*overwrite=*/true, inputs);
  const auto target = [](const Path& path) {
    return weakly_canonical(absolute(io::link_target(path)));
  };
  if (target(mosaic_of_part(settings)) == target(settings.output))
    throw InputError(settings.mosaic, "is also the output");
}

void require_some_field(const Plan& plan, const RunSettings& settings) {
  if (settings.parts == 1 && std::ranges::all_of(plan.fields, [](const Plan::Field& field) {
        return !field.error.empty() && field.origin == Plan::Origin::fresh;
      }))
    throw InputError(plan.fields[0].error);
}

Staging prepare_staging(const Plan& plan, const RunSettings& settings,
                        process::Settings& processing) {
  processing.stamp_size =
      plan.ready_cut.empty() ? Box{0, 0, settings.stamp_size, settings.stamp_size} : plan.ready_cut;
  return {process::Columns(settings.shear).schema, plan,
          settings.save_stamps ? processing.stamp_size : Box()};
}

void name_unreadable(const Plan& plan) {
  std::vector<std::string> errors;
  for (const Plan::Field& field : plan.fields) {
    if (field.origin != Plan::Origin::kept && !field.error.empty()) errors.push_back(field.error);
  }
  print_some(stderr, "skysharp: skipping a field: ", errors);
}

void announce(const Plan& plan, const RunSettings& settings, int ranks, int threads) {
  std::int64_t kept = 0;
  for (const Plan::Field& field : plan.fields) {
    if (settings.dry_run) std::ranges::for_each(field.warnings, warn);
    if (field.origin == Plan::Origin::kept) kept += field.objects();
  }
  name_unreadable(plan);
  fmt::print("{} in {}: {} ({}, {}) on {} of {}\n", counted(plan.objects, "object"),
             counted(std::ssize(plan.fields), "field"), settings.method, settings.precision,
             nn::instruction_set(), counted(ranks, "rank"), counted(threads, "thread"));
  if (plan.copies()) {
    fmt::print("Resuming after {} objects in finished fields, which are copied\n", kept);
  }
  std::fflush(stdout);
}

}  // namespace skysharp::commands
