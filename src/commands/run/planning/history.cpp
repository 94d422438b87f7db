#include "commands/run/planning/history.hpp"

#include "commands/run/output/journal.hpp"
#include "core/failure.hpp"
#include "io/claim.hpp"
#include "results/format.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

EarlierWork read_finished(const Path& path, const Fingerprint& fingerprint) {
  results::OutputFile file(path);
  fingerprint.require_same(file.get_text(results::kFingerprintName), path);
  return EarlierWork::of(file);
}

}  // namespace

History History::read(const RunSettings& settings, const results::WorkFolder& folder,
                      const Fingerprint& fingerprint) {
  const Path& output = settings.output;
  History history{.output_is_whole = exists(output)};
  if (exists(output)) {
    const bool is_output = failure_of(output, [&] {
                             results::OutputFile file(output);
                             history.output_is_whole = results::Tally(file).gaps.empty();
                           }).empty();
    if (!is_output) io::require_output(output, settings.overwrite);
    const std::string objection =
        failure_of(output, [&] { history.finished = read_finished(output, fingerprint); });
    if (!objection.empty() && !settings.overwrite) throw InputError(objection);
  }

  History later = history;
  history.foreign_work = failure_of(folder.path(), [&] {
    if (folder.has_pass()) later.unfinished = read_unfinished(folder, fingerprint);
    if (exists(folder.latest())) later.finished = read_finished(folder.latest(), fingerprint);
  });
  if (!history.foreign_work.empty()) {
    if (!settings.overwrite) throw InputError(history.foreign_work);
    return history;
  }
  if (history.output_is_whole && (later.unfinished || later.finished.place != output))
    io::require_output(output, settings.overwrite);
  return later;
}

std::vector<std::string> History::matches(const RunSettings& settings) const {
  if (may_repeat(settings)) return {};
  return (unfinished ? *unfinished : finished).plan.outline.matches;
}

}  // namespace skysharp::commands
