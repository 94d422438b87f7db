#include "commands/run/output/pass.hpp"

#include <algorithm>
#include <utility>

#include "commands/run/output/layout.hpp"
#include "commands/run/output/psf_check.hpp"
#include "commands/run/output/tabulation.hpp"
#include "core/first_error.hpp"
#include "core/stop.hpp"
#include "io/files.hpp"
#include "parallel/packing.hpp"
#include "parallel/work_queue.hpp"

namespace skysharp::commands {
namespace {

using Mode = io::Hdf5File::Mode;
using State = Journal::State;

constexpr std::size_t kWritebackBytes = 4 << 20;

/// Adds the unfinished ones among those from `first` to `end`.
void add_pending(const std::vector<State>& states, std::int64_t first, std::int64_t end,
                 std::vector<parallel::Run>& runs) {
  for (std::int64_t next = first; next < end; ++next) {
    if (states[next] != State::pending && states[next] != State::retrying) continue;
    if (next == first || runs.empty() || runs.back().end != next) runs.push_back({next, next});
    ++runs.back().end;
  }
}

}  // namespace

void Pass::lay_out(const results::WorkFolder& folder, const Plan& plan, const Staging& staging,
                   const results::Provenance& provenance, const Journal& earlier) {
  remove(folder.journal());
  io::Hdf5File results(folder.results(), Mode::create);
  create_layout(results, plan, staging, provenance);
  results.close();
  io::Hdf5File staged(folder.rows(), Mode::create);
  write_plan(staged, plan);
  staged.create("rows", Type::byte, {plan.objects, staging.staged.row_bytes()});
  staged.close();
  for (const Path& file : {folder.results(), folder.rows()}) io::synchronise(file);

  Journal journal{.units = std::vector(plan.units, State::pending),
                  .batches = std::vector(batch_starts(plan).size() - 1, State::pending),
                  .errors = {},
                  .timings = std::vector<Timings>(provenance.ranks),
                  .seconds = earlier.seconds};
  add_by_rank(journal.timings, earlier.timings);
  journal.write(folder, Fingerprint::parse(provenance.fingerprint));
}

Pass::Pass(const parallel::World& world, const results::WorkFolder& folder, const Plan& plan,
           const Staging& staging, const Fingerprint& fingerprint, const Stopwatch& watch)
    : world_(world),
      folder_(folder),
      plan_(plan),
      staging_(staging),
      fingerprint_(fingerprint),
      watch_(watch),
      batch_starts_(batch_starts(plan)) {
  world.on_root([&] { journal_ = Journal::read(folder, fingerprint); });
  earlier_seconds_ = journal_.seconds;
  world.together([&] { results_.emplace(folder.results(), Mode::shared); });
  world.together([&] { staged_.emplace(folder.rows(), Mode::shared); });
}

void Pass::save_journal() {
  journal_.seconds = earlier_seconds_ + watch_.seconds();
  journal_.write(folder_, fingerprint_);
}

void Pass::retry_failures() {
  retries_ = true;
  world_.on_root([&] {
    if (journal_.errors.empty()) return;
    for (std::int64_t unit = 0; unit < plan_.units; ++unit) {
      if (journal_.units[unit] != State::failed) continue;
      journal_.units[unit] = State::retrying;
      journal_.batches[std::ranges::upper_bound(batch_starts_, plan_.position(unit)) -
                       batch_starts_.begin() - 1] = State::pending;
    }
    save_journal();
  });
}

std::vector<parallel::Run> Pass::pending_units() const {
  std::vector<parallel::Run> pending;
  for (const Plan::Field& field :
       std::span(plan_.fields).first(world_.root() ? plan_.fields.size() : 0))
    add_pending(journal_.units, field.first_unit, field.first_unit + field.partition.units(),
                pending);
  return world_.join(pending);
}

void Pass::write_stamps(UnitResults& results) {
  const auto index = [&](std::int64_t row) { return results.rows[row][staging_.index]; };
  if (staging_.stamp.empty() || index(0) == Staging::kUnknown) return;
  for (std::int64_t first = 0, next = 1; first < results.rows.size(); first = next++) {
    while (next < results.rows.size() && index(next) == index(next - 1) + 1) ++next;
    results_->write_rows(results::kStampsName, Type::float32, index(first), next - first,
                         &results.stamps(first, 0));
  }
  unflushed_bytes_ += results.stamps.size() * sizeof(float);
  if (unflushed_bytes_ < kWritebackBytes) return;
  unflushed_bytes_ = 0;
  io::start_writeback(folder_.results());
}

void Pass::write(LoadedUnit& processed) {
  Table& rows = processed.results.rows;
  staged_->write_rows("rows", Type::byte, plan_.position(processed.unit), rows.size(), rows.data());
  write_stamps(processed.results);
  units_.push_back({processed.unit, processed.error.empty() ? State::done : State::failed});
  note_failure(processed.unit, processed.error);
}

void Pass::note_failure(std::int64_t unit, const std::string& cause) {
  if (!cause.empty()) errors_.emplace(plan_.unit(unit).field, cause);
}

void Pass::checkpoint(const Timings& spent) {
  StageClock clock;
  world_.together([&] { results_->flush(); });
  world_.together([&] { staged_->flush(); });
  clock.book(Stage::checkpoint);
  add(clock.timings, spent);
  const std::vector units = world_.join(std::exchange(units_, {}));
  const std::vector batches = world_.join(std::exchange(batches_, {}));
  const std::vector timings = world_.join(std::vector{clock.timings});
  std::map errors = std::exchange(errors_, {});
  parallel::unite(world_, errors);
  world_.on_root([&] {
    for (const auto [unit, state] : units) journal_.units[unit] = state;
    for (const std::int64_t batch : batches) journal_.batches[batch] = State::done;
    for (auto& [field, cause] : errors) journal_.errors[field] = std::move(cause);
    add_by_rank(journal_.timings, timings);
    save_journal();
  });
}

void Pass::write_batch(std::int64_t batch, Copier& copier) {
  const std::int64_t first = batch_starts_[batch];
  Table staged(staging_.staged, batch_starts_[batch + 1] - first);
  staged_->read_rows("rows", Type::byte, first, staged.size(), staged.data());
  const Table rows = in_input_order(staged, first, plan_, staging_, copier,
                                    [&](UnitResults filled) { write_stamps(filled); });
  for (const Column& column : staging_.output.columns()) {
    results_->write_rows("objects/" + column.name, column.type, first, rows.size(),
                         rows.values(column).data());
  }
  batches_.push_back(batch);
}

void Pass::tabulate(Copier& copier, double checkpoint_interval) {
  constexpr double kNotWorthACheckpoint = 0.5;  // seconds
  for (bool first_round = true;; first_round = false) {
    std::vector<parallel::Run> pending;
    add_pending(journal_.batches, 0, std::ssize(journal_.batches), pending);
    if (!world_.any(!pending.empty())) return;
    if (!first_round) world_.together(stop_if_overdue);

    const Stopwatch round;
    bool cut_short = false;
    FirstError error;
    parallel::WorkQueue queue(world_, pending);
    error.guard([&] {
      while (const std::optional batch = queue.next()) {
        queue.serve();
        write_batch(*batch, copier);
        cut_short =
            stop_overdue() || round.seconds() > std::max(checkpoint_interval, kNotWorthACheckpoint);
        if (cut_short) break;
      }
    });
    queue.finish();
    world_.together([&] { error.rethrow(); });
    if (!world_.any(cut_short || round.seconds() > kNotWorthACheckpoint)) return;
    checkpoint({});
  }
}

void Pass::finish(const std::map<std::int32_t, std::string>& late_errors) {
  world_.together([&] { results_->close(); });
  world_.together([&] { staged_->close(); });
  world_.on_root([&] {
    std::vector<std::string> errors;
    for (std::int32_t index = 0; const Plan::Field& field : plan_.fields) {
      const auto units =
          std::span(journal_.units).subspan(field.first_unit, field.partition.units());
      const bool mended = retries_ && !std::ranges::contains(units, State::failed);
      std::string& error = errors.emplace_back(field.error);
      if (journal_.errors.contains(index) && !mended) error = journal_.errors[index];
      if (error.empty() && late_errors.contains(index)) error = late_errors.at(index);
      ++index;
    }
    io::Hdf5File results(folder_.results(), Mode::update);
    results.rewrite_texts(results::kErrorName, errors);
    check_psfs(results, plan_);
    results::write_timings(results, journal_.timings, earlier_seconds_ + watch_.seconds());
    results.close();
    results::seal(folder_.results());
    io::publish(folder_.results(), folder_.latest());
    for (const Path& file : {folder_.journal(), folder_.rows()}) remove(file);
  });
}

}  // namespace skysharp::commands
