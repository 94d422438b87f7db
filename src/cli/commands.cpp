#include "cli/commands.hpp"

#include <memory>

#include "commands/evaluate/evaluate.hpp"
#include "commands/export/export.hpp"
#include "commands/merge/merge.hpp"
#include "commands/report/report.hpp"
#include "commands/restore/restore.hpp"
#include "commands/run/run.hpp"
#include "commands/scaling.hpp"
#include "commands/simulate/simulate.hpp"
#include "commands/train/train.hpp"
#include "commands/verify.hpp"

namespace skysharp::cli {

std::vector<Command> all_commands(const parallel::World& world) {
  using namespace commands;
  const auto command = [&]<class Argument>(const char* name,
                                           Outcome (*action)(const parallel::World&, Argument),
                                           const char* summary) {
    const auto settings = std::make_shared<std::remove_cvref_t<Argument>>();
    Command made{name, summary, settings->options(),
                 [&world, action, settings] { return action(world, *settings); }};
    if constexpr (std::is_same_v<Argument, RunSettings>) made.survey = &settings->survey;
    return made;
  };
  return {
      command("run", run,
              "Restore and measure the objects of a field, a survey or a cube of stamps"),
      command("restore", restore, "Restore an image of a planet or another extended object"),
      command("simulate", simulate,
              "Simulate a field, a set of stamps or a planet, with its truth"),
      command("train", train, "Train a network on simulated stamps"),
      command("evaluate", evaluate, "Score outputs against a truth, or give their mean shear"),
      command("report", report, "Show an output on one HTML page"),
      command("export", export_objects, "Write an output's table or stamps as FITS, CSV or PNG"),
      command("verify", verify, "Check that outputs are complete and intact"),
      command("merge", merge, "Join the parts of a survey into one file"),
      command("scaling", scaling, "Compare the speed of runs on different numbers of cores"),
  };
}

}  // namespace skysharp::cli
