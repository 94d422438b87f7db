#pragma once

#include "commands/outcome.hpp"
#include "methods/parameter.hpp"
#include "parallel/world.hpp"
#include "skysharp/core/target_fwhm.hpp"
#include "survey/settings.hpp"

namespace skysharp::commands {

struct RunSettings {
  /// The one field, or in a survey what its fields have in common.
  survey::FieldSettings field;
  Path survey;  ///< the TOML file, whose [[field]] tables list fields
  Path field_table;
  std::int64_t part = 1;
  std::int64_t parts = 1;

  Path output;
  std::string method = "sharpnet";
  Path model;
  std::string precision = "auto";
  methods::Arguments arguments;
  double target_fwhm = kTargetFwhm;
  std::int64_t stamp_size = 64;
  bool save_stamps = true;
  bool shear = false;
  std::vector<std::string> copy_columns;
  Path mosaic;

  std::int64_t threads = 0;
  double checkpoint_interval = 300;
  double time_limit = 0;
  double max_failure_rate = 0.5;
  bool accept_gaps = false;
  bool dry_run = false;
  bool overwrite = false;

  Options options();
  /// Throws InputError for what the options' ranges and choices do not catch.
  void check() const;
};

/// Restores and measures every object, or continues a run that was interrupted.
Outcome run(const parallel::World& world, RunSettings settings);

}  // namespace skysharp::commands
