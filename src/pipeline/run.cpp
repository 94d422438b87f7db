#include "skysharp/pipeline/run.hpp"

#include <fmt/format.h>

#include "crew.hpp"
#include "dry_run.hpp"
#include "field_list.hpp"
#include "layout.hpp"
#include "mosaic.hpp"
#include "progress.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/location.hpp"
#include "skysharp/pipeline/model_file.hpp"

namespace skysharp::pipeline {
namespace {

/// Also sets the model's path, if it was left to the default.
Recipe make_recipe(RunSettings& settings) {
  Recipe recipe{.method = &methods::find_method(settings.method),
                .target_fwhm = settings.target_fwhm,
                .save_stamps = settings.save_stamps};
  if (!recipe.method->uses_model) {
    if (!settings.model.empty())
      throw InputError(settings.model, settings.method + " uses no model");
    return recipe;
  }
  if (settings.model.empty()) settings.model = shipped_model(settings.method);
  recipe.settings.model = read_model(settings.model);
  if (const std::string& made_for = recipe.settings.model.preprocessing;
      made_for != settings.method) {
    throw InputError(settings.model, "is a model for --method " + made_for);
  }
  return recipe;
}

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

void check_outputs(const RunSettings& settings, std::vector<survey::FieldSettings> fields) {
  if (settings.output.empty() && !settings.dry_run) throw InputError("run needs --output");
  std::vector<Path> inputs{settings.survey, settings.field_table, settings.model};
  for (survey::FieldSettings& field : fields) {
    for (const Option& option : field.options()) {
      if (const auto* path = std::get_if<Path*>(&option.value))
        inputs.push_back(io::Location::parse(**path).file);
    }
    if (!settings.mosaic.empty() && (field.image.empty() || !settings.save_stamps)) {
      throw InputError(settings.mosaic, "a mosaic needs --image, and the stamps to be saved");
    }
  }
  for (const Path& output : {settings.output, settings.mosaic}) {
    if (output.empty()) continue;
    io::require_writable(output, settings.overwrite);
    std::error_code absent;
    if (exists(output) && std::ranges::any_of(inputs, [&](const Path& input) {
          return equivalent(output, input, absent);
        })) {
      throw InputError(output, "is also an input");
    }
  }
  if (!settings.mosaic.empty() &&
      weakly_canonical(absolute(settings.mosaic)) == weakly_canonical(absolute(settings.output))) {
    throw InputError(settings.mosaic, "is also the output");
  }
}

/// Inputs are known by their names, sizes and times of change, since they are too large to read.
Fingerprint make_fingerprint(RunSettings& settings, const Plan& plan,
                             const std::string& model_checksum) {
  Fingerprint fingerprint(settings.options());
  std::map<std::string, std::uint64_t> hashes;
  const auto mix = [&](const std::string& name, const std::string& text) {
    hashes[name] = io::checksum(std::as_bytes(std::span(text)), hashes[name]);
  };
  for (Plan::Field field : plan.fields) {
    for (const Option& option : field.settings.options()) {
      const auto* path = std::get_if<Path*>(&option.value);
      if (path == nullptr) {
        mix(option.name, to_toml(option));
        continue;
      }
      const Path file = io::Location::parse(**path).file;
      std::error_code absent;
      mix(option.name,
          fmt::format("{} {} {}", (*path)->filename().string(), file_size(file, absent),
                      last_write_time(file, absent).time_since_epoch().count()));
    }
  }
  for (const auto& [name, hash] : hashes) fingerprint.facts[name] = fmt::format("{:016x}", hash);
  fingerprint.facts["model"] = model_checksum;
  fingerprint.facts["version of skysharp"] = SKYSHARP_VERSION;
  fingerprint.facts["number of objects"] =
      fmt::format("{} in {} units", plan.objects, plan.units.size());
  return fingerprint;
}

void announce(const Plan& plan, const RunSettings& settings, int ranks, int threads) {
  for (const std::string& warning : plan.warnings)
    fmt::print(stderr, "skysharp: warning: {}\n", warning);
  for (const Plan::Field& field : plan.fields) {
    if (!field.error.empty()) fmt::print(stderr, "skysharp: skipping a field: {}\n", field.error);
  }
  const auto counted = [](auto count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  fmt::print("{} in {}: {} ({}, {}) on {} of {}\n", counted(plan.objects, "object"),
             counted(plan.fields.size(), "field"), settings.method, settings.precision,
             nn::instruction_set(), counted(ranks, "rank"), counted(threads, "thread"));
  std::fflush(stdout);
}

/// Works in rounds that each end with a checkpoint. False if it was stopped before the end.
bool work(const parallel::World& world, const RunSettings& settings, const Plan& plan, Crew& crew,
          Output& output, const Stopwatch& since_start) {
  const auto must_stop = [&] {
    return stop_requested() ||
           (settings.time_limit > 0 && since_start.seconds() > settings.time_limit);
  };
  std::optional<Progress> progress;
  for (auto pending = output.pending_units(); !pending.empty(); pending = output.pending_units()) {
    std::int64_t done = plan.objects;
    for (const std::int64_t unit : pending) done -= plan.units[unit].objects;
    if (progress && world.any(must_stop())) {
      progress.reset();
      if (world.root())
        fmt::print("Stopped after {} of {} objects; the same command resumes\n", done,
                   plan.objects);
      return false;
    }
    if (!progress) {
      if (done > 0 && world.root()) fmt::print("Resuming after {} objects\n", done);
      progress.emplace(plan.objects, done);
    }

    parallel::WorkQueue queue(world, pending);
    const Stopwatch round;
    Timings spent{};
    world.together([&] {
      spent = crew.work(queue, [&] {
        if (must_stop() || (world.root() && round.seconds() > settings.checkpoint_interval))
          queue.close();
        if (world.root()) progress->show(done + queue.objects_done());
      });
    });
    output.checkpoint(spent);
  }
  return true;
}

}  // namespace

Outcome run(const parallel::World& world, RunSettings settings) {
  const Stopwatch watch;
  listen_for_stop_signals();
  const int threads = world.threads(settings.threads);
  std::vector<survey::FieldSettings> fields;
  Recipe recipe;
  world.together([&] {
    fields = list_fields(settings);
    recipe = make_recipe(settings);
    if (world.root()) check_outputs(settings, fields);
  });
  resolve_precision(world, settings, recipe);
  FieldCache cache;
  const Plan plan = make_plan(world, fields, settings.copy_columns, cache);
  recipe.stamp =
      plan.ready_cut.empty() ? Box{0, 0, settings.stamp_size, settings.stamp_size} : plan.ready_cut;
  bool all_read = std::ranges::all_of(plan.fields,
                                      [](const Plan::Field& field) { return field.error.empty(); });
  if (settings.dry_run) {
    world.on_root([&] {
      announce(plan, settings, world.size(), threads);
      print_estimate(plan, cache, recipe, world.size() * threads);
    });
    return all_read ? Outcome::complete : Outcome::bad_input;
  }

  const std::string model_checksum =
      settings.model.empty() ? "" : io::file_checksum(settings.model);
  const Fingerprint fingerprint =
      world.root() ? make_fingerprint(settings, plan, model_checksum) : Fingerprint({});
  Output output(world, settings.output, plan, fingerprint, settings.overwrite,
                [&](io::Hdf5File& results) {
                  create_layout(results, plan, settings.save_stamps ? recipe.stamp : Box(),
                                {to_toml(settings.options()), fingerprint.text(), model_checksum,
                                 settings.precision, nn::instruction_set(), world.size(), threads});
                });
  if (world.root()) announce(plan, settings, world.size(), threads);
  Crew crew(plan, cache, recipe, output, threads);
  if (!work(world, settings, plan, crew, output, watch)) return Outcome::stopped;

  Summary summary;
  output.finish([&](io::Hdf5File& results, const Output::Batches& next_rows) {
    for (std::vector<Row> rows = next_rows(); !rows.empty(); rows = next_rows()) {
      write_table(results, plan, rows);
      summary.count(rows);
    }
    write_timings(results, output.timings());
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
