#include "commands/run/run.hpp"

#include <fmt/format.h>

#include "commands/run/dry_run.hpp"
#include "commands/run/mosaic.hpp"
#include "commands/run/planning/history.hpp"
#include "commands/run/planning/planner.hpp"
#include "commands/run/run_setup.hpp"
#include "commands/run/work/crash_log.hpp"
#include "commands/run/work/groups.hpp"
#include "commands/run/work/progress.hpp"
#include "commands/run/work/rounds.hpp"
#include "core/messages.hpp"
#include "core/stop.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "models/model_file.hpp"
#include "parallel/packing.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

/// Reads the model, and settles the precision: all ranks use the same, even on nodes that differ.
process::Settings processing_of(const parallel::World& world, RunSettings& settings) {
  process::Settings processing{.target_fwhm = settings.target_fwhm, .shear = settings.shear};
  world.together([&] {
    settings.check();
    processing.method = &methods::find_method(settings.method);
    processing.of_method = {settings.arguments,
                            models::model_for(*processing.method, settings.model)};
  });
  if (processing.method->needs_f32) settings.precision = "f32";
  if (settings.precision == "auto") {
    const bool f32 =
        !processing.method->preprocessing ||
        nn::fastest_precision(processing.of_method.model.architecture()) == nn::Precision::f32;
    settings.precision = world.any(f32) ? "f32" : "bf16";
  }
  if (settings.precision == "bf16") processing.of_method.precision = nn::Precision::bf16;
  return processing;
}

/// The inputs are not in it: each field has an identity of its own.
Fingerprint fingerprint_of(RunSettings& settings) {
  Fingerprint fingerprint(settings.options());
  fingerprint.facts["model"] =
      models::model_checksum(methods::find_method(settings.method), settings.model);
  // Staged rows are bytes, which only the same columns in the same order can read.
  std::uint64_t columns = 0;
  const Schema schema = process::Columns(settings.shear).schema;
  for (const Column& column : schema.columns())
    columns = checksum(column.name, columns + static_cast<std::uint64_t>(column.type));
  fingerprint.facts["set of columns"] = hexadecimal(columns);
  return fingerprint;
}

/// One job of a run. It completes the pass that an earlier job left, makes another if gaps can be
/// filled or inputs have changed, and gives the result its name.
class Job {
 public:
  Job(const parallel::World& world, RunSettings& settings, process::Settings& processing)
      : world_(world),
        settings_(settings),
        processing_(processing),
        threads_(world.threads(settings.threads)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  /// Bad input leaves no folder behind.
  ~Job() {
    if (!folder_is_idle_) return;
    try {
      folder_.remove();
    } catch (const std::filesystem::filesystem_error& error) {
      warn(error.what());
    }
  }

  void run() try {
    begin();
    const CrashLog crash_log(folder_.crashes());
    notes_ = Notes(world_, folder_.path());
    identify(world_, listing_.sets, notes_);
    forget_vanished(listing_, history_.latest(), settings_.overwrite && settings_.accept_gaps);
    require_some_input();
    const bool one_field = listing_.sets.size() == 1 && !listing_.sets[0].has_many_ccds();
    const Inspector inspector(world_, notes_, /*thorough=*/one_field, crashers_);
    const Planner planner(world_, settings_, listing_, inspector);

    if (history_.unfinished) {
      if (const std::optional<Plan> plan = planner.adopt(*history_.unfinished)) resume(*plan);
    }
    const Proposal proposal = propose(planner);
    if (proposal.is_new) start(proposal.plan);
    doubts_.append_range(proposal.doubts);
    world_.on_root([&] { deliver(proposal.plan); });
  } catch (const Stopped&) {
    folder_is_idle_ = false;
    throw;
  }

 private:
  void begin() {
    world_.together([&] {
      fingerprint_ = fingerprint_of(settings_);
      if (world_.root()) claim_.emplace(settings_.output, /*overwrite=*/true);
      if (!settings_.output.empty()) folder_ = results::WorkFolder(settings_.output);
    });
    std::vector<std::int64_t> crashers;
    world_.on_root([&] {
      // An input that is named as the output is told as such, and not as a bad output.
      check_outputs(settings_, settings_.field.files());
      history_ = History::read(settings_, folder_, fingerprint_);
      listing_ = list_survey(settings_, history_.matches());
      check_outputs(settings_, listing_.inputs);
      if (!settings_.mosaic.empty()) claim_mosaic();
      print_some(stdout, "", history_.foreign_work);
      folder_is_idle_ = folder_.make();
      crashers.append_range(CrashLog::repeat_offenders(folder_.crashes()));
    });
    parallel::broadcast(world_, history_);
    parallel::broadcast(world_, listing_);
    for (const std::int64_t suspect : world_.join(crashers)) crashers_.insert(suspect);
  }

  /// A mosaic of this run's earlier output may be replaced with it.
  void claim_mosaic() {
    const Path mosaic = mosaic_of_part(settings_);
    const std::optional source = source_of_mosaic(mosaic);
    const bool ours =
        source && !history_.finished.place.empty() &&
        (source == history_.finished.seal ||
         (exists(settings_.output) && source == results::OutputFile(settings_.output).seal()));
    mosaic_claim_.emplace(mosaic, settings_.overwrite || ours);
  }

  /// With no input at all, going on could only turn pending work into gaps.
  void require_some_input() const {
    const bool has_work = history_.unfinished || !history_.finished.place.empty();
    if (has_work && !listing_.sets.empty() && !settings_.accept_gaps &&
        std::ranges::none_of(listing_.sets, [](const FileSet& set) { return set.error.empty(); }))
      throw SharedError(listing_.sets[0].error, /*from_input=*/true);
  }

  Proposal propose(const Planner& planner) {
    Proposal proposal = planner.propose(history_.finished);
    const bool repeats = !proposal.is_new && history_.may_repeat(settings_);
    const bool regroups =
        proposal.is_new && processing_.method->in_groups && proposal.plan.copies();
    if (!repeats && !regroups) return proposal;
    if (!proposal.doubts.empty()) throw SharedError(proposal.doubts[0], /*from_input=*/true);
    if (regroups && world_.root())
      fmt::print("Restoring every object again, since {} couples them\n", settings_.method);
    return planner.propose({});
  }

  void resume(const Plan& plan) {
    work(plan, prepare_staging(plan, settings_, processing_));
    world_.on_root([&] {
      results::OutputFile latest(folder_.latest());
      history_.finished = EarlierWork::of(latest);
      for (std::size_t i = 0; i < plan.fields.size(); ++i)
        history_.finished.states[i].retried = plan.fields[i].error.empty();
    });
    parallel::broadcast(world_, history_.finished);
  }

  void start(const Plan& plan) {
    const Staging staging = prepare_staging(plan, settings_, processing_);
    world_.on_root([&] {
      require_some_field(plan, settings_);
      Journal earlier;
      if (plan.copies()) {
        results::OutputFile file(history_.finished.place);
        earlier.timings = results::read_timings(file);
        earlier.seconds = file.get<double>(results::kWallSecondsName).at(0);
      }
      if (!plan.copies() || history_.finished.place != folder_.latest()) remove(folder_.latest());
      folder_is_idle_ = false;
      Pass::lay_out(folder_, plan, staging,
                    {to_toml(settings_.options()), fingerprint_.text(), fingerprint_.facts["model"],
                     settings_.precision, nn::instruction_set(), world_.size(), threads_,
                     settings_.part, settings_.parts},
                    earlier);
    });
    work(plan, staging);
  }

  void work(const Plan& plan, const Staging& staging) {
    if (!has_worked_) world_.warn_of_waste(threads_);
    if (world_.root()) announce(plan, settings_, world_.size(), threads_);
    Pass pass(world_, folder_, plan, staging, fingerprint_, pass_watch_);
    // What a group lacked has shaped all of it, so only a new pass can mend that.
    if (!processing_.method->in_groups) pass.retry_failures();
    Copier copier(history_.finished.place.empty() ? settings_.output : history_.finished.place,
                  plan, staging);
    UnitReader reader(plan, staging, notes_, copier, crashers_);
    WorkerPool workers(plan, reader, processing_, pass, threads_);
    Groups groups(world_, methods::group_size_of(settings_.arguments), plan, reader, pass,
                  threads_);
    const auto prepare = [&](std::vector<parallel::Run>& pending) {
      return processing_.method->in_groups ? groups.prepare(pending, processing_.of_method)
                                           : Timings{};
    };
    work_in_rounds(world_, settings_, plan, prepare, workers, pass);
    pass.tabulate(copier, settings_.checkpoint_interval);
    pass.finish(changes_since_start(plan));
    pass_watch_.lap();
    history_.finished.place = folder_.latest();
    has_worked_ = true;
  }

  /// For files that changed after their fields were read.
  std::map<std::int32_t, std::string> changes_since_start(const Plan& plan) {
    std::vector<FileSet> now = listing_.sets;
    identify(world_, now, notes_);
    std::map<std::string, std::string> by_identity;
    for (std::size_t i = 0; i < now.size(); ++i) {
      const FileSet& before = listing_.sets[i];
      if (!before.error.empty() || now[i].identity == before.identity) continue;
      if (now[i].error.empty()) {
        by_identity[before.identity] =
            change_in(now[i], before.identity) + ": has changed during the run";
      } else {
        doubts_.push_back(now[i].error);
      }
    }
    std::map<std::int32_t, std::string> by_field;
    for (std::int32_t i = 0; i < std::ssize(plan.fields); ++i) {
      if (const auto found = by_identity.find(plan.fields[i].identity); found != by_identity.end())
        by_field[i] = found->second;
    }
    return by_field;
  }

  /// For rank 0.
  void deliver(const Plan& plan) {
    using Output = History::Output;
    const Path& output = settings_.output;
    const bool is_new = history_.finished.place != output;
    results::OutputFile file(history_.finished.place);
    const results::Tally tally(file);
    has_worked_ ? print_summary(tally, results::read_timings(file)) : name_unreadable(plan);
    remove(folder_.crashes());
    const bool is_worse = history_.output == Output::whole
                              ? !tally.whole()
                              : history_.output == Output::with_gaps && tally.restored == 0;
    if (is_new && is_worse && !settings_.accept_gaps) {
      fmt::print("{} is left as it was, and the new work is kept in {}\n", output.string(),
                 folder_.path().string());
    } else {
      if (!settings_.mosaic.empty())
        doubts_.append_range(update_mosaic(mosaic_of_part(settings_), file, plan));
      if (is_new) {
        io::publish(folder_.latest(), output);
        fmt::print("Wrote {} in {}\n", output.string(), duration(watch_.seconds()));
      } else if (tally.whole() && doubts_.empty()) {
        fmt::print("{} is already complete\n", output.string());
      }
      folder_is_idle_ = true;
    }

    std::ranges::sort(doubts_);
    doubts_.erase(std::unique(doubts_.begin(), doubts_.end()), doubts_.end());
    print_some(stderr, "skysharp: ", doubts_);
    results::require_results(file, tally, output, settings_.accept_gaps);
    if (!doubts_.empty() && !settings_.accept_gaps) {
      throw InputError(output,
                       "is complete, but the inputs above cannot be read to check that "
                       "they are those that it was made from");
    }
  }

  const parallel::World& world_;
  RunSettings& settings_;
  process::Settings& processing_;
  int threads_;
  Stopwatch watch_;
  Stopwatch pass_watch_;
  Fingerprint fingerprint_;
  results::WorkFolder folder_;
  History history_;
  Listing listing_;
  Notes notes_;
  std::set<std::int64_t> crashers_;
  std::vector<std::string> doubts_;
  bool has_worked_ = false;

  // These are rank 0's alone.
  std::optional<io::Claim> claim_;
  std::optional<io::Claim> mosaic_claim_;
  bool folder_is_idle_ = false;  ///< it holds nothing that a later job could use
};

}  // namespace

Outcome run(const parallel::World& world, RunSettings settings) {
  listen_for_stops(settings.dry_run ? 0 : settings.time_limit);
  process::Settings processing = processing_of(world, settings);
  if (settings.dry_run) return dry_run(world, settings, processing);
  Job(world, settings, processing).run();
  return Outcome::complete;
}

}  // namespace skysharp::commands
