#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "extended/restore.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct RestoreSettings {
  std::vector<Path> inputs;
  Path psf;
  Path mask;
  Path modulus;
  Path output;
  extended::Settings method;
  std::int64_t snapshots = 0;
  std::int64_t threads = 0;
  double time_limit = 0;
  bool overwrite = false;

  Options options();
};

/// Restores the frames of one extended object into a FITS file, or each input into a folder.
Outcome restore(const parallel::World& world, RestoreSettings settings);

}  // namespace skysharp::commands
