#include "cli/arguments.hpp"

#include <algorithm>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/reference.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::cli {
namespace {

void bind(CLI::App& app, const Option& option, bool* value) {
  app.add_flag(fmt::format(fmt::runtime(*value ? "--{0},!--no-{0}" : "--{0}"), option.name), *value,
               describe(option));
}

void bind(CLI::App& app, const Option& option, Path* value) {
  app.add_option_function<std::string>(
         "--" + option.name, [value](const std::string& text) { *value = text; }, describe(option))
      ->type_name("FILE");
}

void bind(CLI::App& /*app*/, const Option& /*option*/, std::vector<Path>* /*inputs*/) {}

/// The option that takes the command's operands; null if it has none.
const Option* inputs_of(const Command& command) {
  const auto found = std::ranges::find_if(command.options, [](const Option& option) {
    return std::holds_alternative<std::vector<Path>*>(option.value);
  });
  return found == command.options.end() ? nullptr : &*found;
}

template <class Value>
void bind(CLI::App& app, const Option& option, Value* value) {
  app.add_option("--" + option.name, *value, describe(option));
}

}  // namespace

Request parse(const std::vector<std::string>& arguments, const std::vector<Command>& commands) {
  CLI::App app("Removes the telescope's blur from every galaxy in a survey.", "skysharp");
  app.set_version_flag("--version", "skysharp " SKYSHARP_VERSION);
  bool wants_reference = false;
  app.add_flag("--reference", wants_reference, "Print every command's options as Markdown");
  app.require_subcommand(0, 1);
  std::vector<std::string> operands;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    const Option* const inputs = inputs_of(command);
    (inputs != nullptr
         ? parser.add_option("inputs", operands, inputs->help + "; or a .toml file of options")
         : parser.add_option("settings", operands, "A TOML file of the options below"))
        ->type_name("FILE");
    for (const Option& option : command.options) {
      std::visit([&](auto* value) { bind(parser, option, value); }, option.value);
    }
  }
  const auto read_arguments = [&] { app.parse(std::vector(arguments.rbegin(), arguments.rend())); };

  try {
    read_arguments();
  } catch (const CLI::Success& request) {
    std::ostringstream reply;
    app.exit(request, reply, reply);
    return {.reply = reply.str()};
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
  if (wants_reference) return {.reply = reference(commands)};
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const Option* const inputs = inputs_of(command);
    std::vector<Path> files;
    std::vector<Path> settings;
    for (const Path operand : operands)
      (inputs == nullptr || operand.extension() == ".toml" ? settings : files).push_back(operand);
    if (settings.size() > 1) throw InputError(settings[1], "is a second file of options");
    if (!settings.empty()) {
      load_toml(settings[0], command.options, command.survey == nullptr ? "" : "field");
      if (command.survey != nullptr) *command.survey = settings[0];
      read_arguments();
    }
    if (!files.empty()) *std::get<std::vector<Path>*>(inputs->value) = files;
    validate(command.options);
    return {&command};
  }
  throw InputError("a command is needed (see --help)");
}

}  // namespace skysharp::cli
