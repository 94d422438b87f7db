#pragma once

#include "commands/outcome.hpp"
#include "commands/shared/source_settings.hpp"
#include "core/options.hpp"
#include "methods/model.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct TrainSettings {
  Path output;
  std::string method = "tikhonet";
  nn::Design design{"xdense", {4, 5, 6, 7}};
  Path initial;
  methods::Domain domain;
  std::vector<std::int64_t> sizes{48};
  double varied_share = 1;
  std::string loss = "log";
  std::string optimizer = "muon";
  double rate = 0.005;
  double weight_decay = 0.02;
  double clip = 0;
  std::int64_t epochs = 20;
  std::int64_t steps = 200;
  std::int64_t batch = 32;
  std::int64_t group = 4;
  double frozen_share = 0.5;
  std::int64_t validation = 512;
  std::int64_t calibration = 200;
  SourceSettings sources;
  std::int64_t seed = 1;
  std::int64_t threads = 0;
  double time_limit = 0;
  bool overwrite = false;

  Options options();
  /// Throws InputError for what the options' ranges and choices do not catch.
  void check() const;
};

/// Trains a network on simulated stamps: Sureau et al. (2020), Algorithm 1.
Outcome train(const parallel::World& world, TrainSettings settings);

}  // namespace skysharp::commands
