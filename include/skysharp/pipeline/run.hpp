#pragma once

#include "skysharp/parallel/world.hpp"
#include "skysharp/pipeline/outcome.hpp"
#include "skysharp/survey/settings.hpp"

namespace skysharp::pipeline {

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
  double target_fwhm = 1.4;
  std::int64_t stamp_size = 64;
  bool save_stamps = true;
  std::vector<std::string> copy_columns;
  Path mosaic;

  std::int64_t threads = 0;
  double checkpoint_interval = 300;
  double time_limit = 0;
  double max_failure_rate = 0.5;
  bool dry_run = false;
  bool overwrite = false;

  Options options();
};

/// Restores and measures every object, or continues a run that was interrupted.
Outcome run(const parallel::World& world, RunSettings settings);

}  // namespace skysharp::pipeline
