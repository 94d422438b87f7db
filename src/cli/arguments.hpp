#pragma once

#include <functional>
#include <string>
#include <vector>

#include "commands/outcome.hpp"
#include "core/options.hpp"

namespace skysharp::cli {

struct Command {
  std::string name;
  std::string summary;
  Options options;
  std::function<commands::Outcome()> action;
  /// If set, it receives the TOML file's path, and the command reads its [[field]] tables.
  Path* survey = nullptr;
};

/// A command whose options are set and valid, or else the text of --help or the like.
struct Request {
  const Command* command = nullptr;
  std::string reply{};
};

/// The command line overrides the command's TOML file. Throws InputError.
Request parse(const std::vector<std::string>& arguments, const std::vector<Command>& commands);

}  // namespace skysharp::cli
