#include "skysharp/pipeline/run.hpp"

#include <fmt/format.h>

#include "crew.hpp"
#include "dry_run.hpp"
#include "field_list.hpp"
#include "groups.hpp"
#include "identity.hpp"
#include "layout.hpp"
#include "mosaic.hpp"
#include "progress.hpp"
#include "psf_check.hpp"
#include "recipe.hpp"
#include "rounds.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/location.hpp"
#include "skysharp/pipeline/output_file.hpp"

namespace skysharp::pipeline {
namespace {

/// All ranks use the same, even on nodes that differ.
void resolve_precision(const parallel::World& world, RunSettings& settings, Recipe& recipe) {
  if (settings.precision == "auto") {
    const bool f32 =
        !recipe.method->uses_model ||
        nn::fastest_precision(recipe.settings.model.architecture()) == nn::Precision::f32;
    settings.precision = world.any(f32) ? "f32" : "bf16";
  }
  recipe.settings.precision =
      settings.precision == "bf16" ? nn::Precision::bf16 : nn::Precision::f32;
}

void check_parts(const RunSettings& settings, std::int64_t fields) {
  if (settings.part > settings.parts) throw InputError("part may not exceed parts");
  if (settings.parts > fields)
    throw InputError(fmt::format("{} fields cannot make {} parts", fields, settings.parts));
}

/// The fingerprint of a finished output that this job is not to replace; empty if there is none.
std::string stored_fingerprint(const RunSettings& settings) {
  try {
    return settings.overwrite ? "" : OutputFile(settings.output).get_text(kFingerprintName);
  } catch (const InputError&) {
    return "";
  }
}

void check_outputs(const RunSettings& settings, std::vector<survey::FieldSettings> fields,
                   bool finished) {
  std::vector<Path> inputs{settings.survey, settings.field_table, settings.model};
  for (survey::FieldSettings& field : fields) {
    std::ranges::move(field.files(), std::back_inserter(inputs));
    if (!settings.mosaic.empty() && (field.image.empty() || !settings.save_stamps)) {
      throw InputError(settings.mosaic, "a mosaic needs --image, and the stamps to be saved");
    }
  }
  if (!finished && !(settings.output.empty() && settings.dry_run))
    io::require_output(settings.output, settings.overwrite, inputs);
  if (io::has_extension(settings.output, ".fits"))
    throw InputError(settings.output,
                     "would be HDF5; name it .h5, and make FITS of it with export");
  if (settings.mosaic.empty()) return;
  const bool ours = finished || Output::nearly_finished(settings.output);
  io::require_output(settings.mosaic, settings.overwrite || ours, inputs);
  if (weakly_canonical(absolute(settings.mosaic)) == weakly_canonical(absolute(settings.output)))
    throw InputError(settings.mosaic, "is also the output");
}

void acknowledge_finished(const RunSettings& settings, const Plan& plan) {
  Output::tidy(settings.output);
  fmt::print("{} is already complete\n", settings.output.string());
  if (settings.mosaic.empty() || exists(settings.mosaic)) return;
  OutputFile results(settings.output);
  write_mosaic(settings.mosaic, results, plan);
  fmt::print("Wrote {}\n", settings.mosaic.string());
}

void announce(const Plan& plan, const RunSettings& settings, int ranks, int threads) {
  for (const std::string& warning : plan.warnings) warn(warning);
  for (const Plan::Field& field : plan.fields) {
    if (!field.error.empty()) fmt::print(stderr, "skysharp: skipping a field: {}\n", field.error);
  }
  fmt::print("{} in {}: {} ({}, {}) on {} of {}\n", counted(plan.objects, "object"),
             counted(std::ssize(plan.fields), "field"), settings.method, settings.precision,
             nn::instruction_set(), counted(ranks, "rank"), counted(threads, "thread"));
  std::fflush(stdout);
}

}  // namespace

Outcome run(const parallel::World& world, RunSettings settings) {
  const Stopwatch watch;
  listen_for_stop_signals();
  const int threads = world.threads(settings.threads);
  std::vector<survey::FieldSettings> fields;
  Recipe recipe;
  std::string finished;
  world.together([&] {
    fields = list_fields(settings);
    check_parts(settings, std::ssize(fields));
    recipe = make_recipe(settings);
    if (!world.root()) return;
    finished = stored_fingerprint(settings);
    check_outputs(settings, fields, !finished.empty());
  });
  resolve_precision(world, settings, recipe);
  FieldCache cache;
  const Plan plan = make_plan(world, fields, settings, cache);
  recipe.stamp =
      plan.ready_cut.empty() ? Box{0, 0, settings.stamp_size, settings.stamp_size} : plan.ready_cut;
  bool all_read = std::ranges::all_of(plan.fields,
                                      [](const Plan::Field& field) { return field.error.empty(); });
  world.warn_of_waste(threads);
  if (settings.dry_run) {
    world.on_root([&] {
      announce(plan, settings, world.size(), threads);
      print_estimate(plan, cache, recipe, world.size() * threads);
    });
    return all_read ? Outcome::complete : Outcome::bad_input;
  }

  std::string model_checksum;
  Fingerprint fingerprint({});
  world.on_root([&] {
    if (!settings.model.empty()) model_checksum = io::file_checksum(settings.model);
    fingerprint = make_fingerprint(settings, fields, plan, model_checksum);
    if (finished.empty()) return;
    fingerprint.require_same(finished, settings.output);
    acknowledge_finished(settings, plan);
  });
  if (world.any(!finished.empty())) return Outcome::complete;

  const auto create = [&](io::Hdf5File& results) {
    create_layout(
        results, plan, settings.save_stamps ? recipe.stamp : Box(),
        {to_toml(settings.options()), fingerprint.text(), model_checksum, settings.precision,
         nn::instruction_set(), world.size(), threads, settings.part, settings.parts});
  };
  Output output(world, settings.output, plan, fingerprint, settings.overwrite, create, watch);
  if (world.root()) announce(plan, settings, world.size(), threads);
  Crew crew(plan, cache, recipe, output, threads);
  Groups groups(world, settings, plan, cache, output, threads);
  const auto prepare = [&](std::vector<parallel::Run>& pending) {
    return recipe.method->in_groups ? groups.prepare(pending, recipe.settings) : Timings{};
  };
  if (!work_in_rounds(world, settings, plan, prepare, crew, output, watch)) return Outcome::stopped;

  Summary summary;
  output.finish([&](io::Hdf5File& results, const Output::Batches& next_rows) {
    PsfCheck psf_check(plan);
    for (std::vector<Row> rows = next_rows(); !rows.empty(); rows = next_rows()) {
      write_table(results, plan, rows);
      summary.count(rows);
      psf_check.add(rows);
    }
    psf_check.report(results);
    if (!settings.mosaic.empty()) write_mosaic(settings.mosaic, results, plan);
  });
  if (world.root()) {
    summary.print(output.timings());
    fmt::print("Wrote {} in {}\n", settings.output.string(), duration(watch.seconds()));
  }
  all_read = all_read && !world.any(summary.with(Flag::unreadable) > 0);
  return all_read ? Outcome::complete : Outcome::bad_input;
}

}  // namespace skysharp::pipeline
