#pragma once

#include "commands/outcome.hpp"
#include "core/options.hpp"
#include "parallel/world.hpp"

namespace skysharp::commands {

struct ExportSettings {
  std::vector<Path> inputs;
  Path output;
  std::string select;
  std::vector<std::int64_t> ids;
  std::vector<std::string> columns;
  std::vector<std::string> stamps;
  std::int64_t zoom = 3;
  Path folder;
  bool overwrite = false;

  Options options();
};

/// Writes chosen objects of an output as a FITS or CSV table, or their stamps as FITS or PNG.
Outcome export_objects(const parallel::World& world, const ExportSettings& settings);

}  // namespace skysharp::commands
