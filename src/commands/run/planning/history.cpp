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

bool same_inputs(const EarlierWork& a, const EarlierWork& b) {
  return std::ranges::equal(a.plan.fields, b.plan.fields, {}, &Plan::Field::identity,
                            &Plan::Field::identity);
}

}  // namespace

History History::read(const RunSettings& settings, const results::WorkFolder& folder,
                      const Fingerprint& fingerprint) {
  const Path& output = settings.output;
  History history;
  const auto is_ours = [&](const char* what, const std::function<void()>& read) {
    const std::string objection = failure_of(output, read);
    if (objection.empty()) return true;
    if (!settings.overwrite) throw InputError(objection);
    history.foreign_work.push_back(std::string("Starting afresh, in place of ") + what + ": " +
                                   objection.substr(0, objection.rfind(';')));
    return false;
  };
  if (exists(output)) {
    history.output = Output::whole;
    const bool is_output = failure_of(output, [&] {
                             results::OutputFile file(output);
                             const results::Tally tally(file);
                             if (!tally.whole())
                               history.output =
                                   tally.restored > 0 ? Output::with_gaps : Output::nothing;
                           }).empty();
    if (!is_output) io::require_output(output, settings.overwrite);
    if (is_output)
      is_ours("a finished output", [&] { history.finished = read_finished(output, fingerprint); });
  }

  History later = history;
  if (!is_ours("unfinished work", [&] {
        if (folder.has_pass()) later.unfinished = read_unfinished(folder, fingerprint);
        if (exists(folder.latest())) later.finished = read_finished(folder.latest(), fingerprint);
      }))
    return history;
  if (history.output == Output::whole && !same_inputs(later.latest(), history.finished))
    io::require_output(output, settings.overwrite);
  return later;
}

}  // namespace skysharp::commands
