#pragma once

#include "skysharp/methods/problem.hpp"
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
  std::string lambda_rule = "sure";
  double lambda_multiplier = 1;
  double rho = 1;
  std::string threshold = "hard";
  std::int64_t group_size = 4000;
  double target_fwhm = 1.4;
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
  /// Throws InputError if an option was set that the method does not take.
  void check_method_options() const;
  /// Throws InputError for a name that the output cannot have.
  void check_copied_columns() const;
  [[nodiscard]] methods::LambdaChoice lambda_choice() const;
};

/// Restores and measures every object, or continues a run that was interrupted.
Outcome run(const parallel::World& world, RunSettings settings);

}  // namespace skysharp::pipeline
