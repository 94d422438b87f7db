#include "output.hpp"

#include <algorithm>
#include <utility>

#include "layout.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/pipeline/output_file.hpp"

namespace skysharp::pipeline {
namespace {

using Mode = io::Hdf5File::Mode;

constexpr const char* kResults = "results.h5";
constexpr const char* kStaging = "rows.h5";
constexpr const char* kJournal = "journal.h5";
constexpr const char* kCrashes = "crashes";
constexpr const char* kLock = "lock";

/// Rows gathered before the columns are written, so that tiny fields share their writes.
constexpr std::size_t kBatchRows = 32768;
constexpr std::size_t kWritebackBytes = 4 << 20;

Path folder_for(const Path& output) { return io::with_suffix(output, ".partial"); }

/// Only what is ours, and Open MPI's lock files, in case the folder was the user's.
void remove_work(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const std::array ours{kResults, kStaging, kJournal, kCrashes, kLock};
    if (std::ranges::any_of(ours, [&](const char* prefix) { return name.starts_with(prefix); }))
      remove(entry.path());
  }
  std::error_code not_empty;
  remove(folder, not_empty);
}

}  // namespace

Output::Output(const parallel::World& world, Path path, const Plan& plan,
               const Fingerprint& fingerprint, bool overwrite, const Creator& create,
               const Stopwatch& watch)
    : world_(world),
      path_(std::move(path)),
      folder_(folder_for(path_)),
      plan_(plan),
      fingerprint_(fingerprint),
      watch_(watch),
      crash_log_(folder_ / kCrashes) {
  std::vector<std::int64_t> offenders;
  world.on_root([&] {
    std::error_code error;
    create_directory(folder_, error);
    if (error) throw InputError(folder_, "cannot be made: " + error.message());
    lock_.emplace(folder_ / kLock, path_);
    io::require_output(path_, overwrite);  // Again: another job may have just finished it.
    can_resume(overwrite) ? read_journal() : start(create);
    std::ranges::copy(CrashLog::repeat_offenders(folder_ / kCrashes),
                      std::back_inserter(offenders));
  });
  for (const std::int64_t unit : world.join(offenders)) set_aside_.insert(unit);
  finished_ = world.join(finished_);
  timings_ = world.join(timings_);
  world.together([&] { results_.emplace(folder_ / kResults, Mode::shared); });
  world.together([&] { staging_.emplace(folder_ / kStaging, Mode::shared); });
}

bool Output::nearly_finished(const Path& path) {
  const Path journal = folder_for(path) / kJournal;
  return exists(journal) &&
         std::ranges::count(io::Hdf5File(journal, Mode::read).get<std::byte>("finished"),
                            std::byte{0}) == 0;
}

void Output::tidy(const Path& path) {
  const Path folder = folder_for(path);
  if (!is_directory(folder) || exists(folder / kResults)) return;
  const io::FileLock lock(folder / kLock, path);
  remove_work(folder);
}

bool Output::can_resume(bool overwrite) const {
  if (!exists(folder_ / kJournal) || !exists(folder_ / kResults)) return false;
  try {
    fingerprint_.require_same(io::Hdf5File(folder_ / kJournal, Mode::read).get_text("fingerprint"),
                              folder_);
  } catch (const InputError&) {
    if (!overwrite) throw;
    return false;
  }
  return true;
}

void Output::start(const Creator& create) {
  for (const char* name : {kJournal, kCrashes}) remove(folder_ / name);
  io::Hdf5File results(folder_ / kResults, Mode::create);
  create(results);
  results.close();
  io::Hdf5File staging(folder_ / kStaging, Mode::create);
  staging.create("rows", io::Type::byte, {plan_.objects, sizeof(Row)});
  staging.close();
  for (const char* name : {kResults, kStaging}) io::synchronise(folder_ / name);
  finished_.assign(plan_.units.size(), std::byte{0});
  timings_.assign(world_.size(), {});
  write_journal();
}

void Output::read_journal() {
  io::Hdf5File journal(folder_ / kJournal, Mode::read);
  finished_ = journal.get<std::byte>("finished");
  timings_ = read_timings(journal);
  earlier_seconds_ = journal.get<double>(kWallSecondsName).at(0);
}

void Output::write_journal() const {
  io::write_whole(folder_ / kJournal, [&](const Path& temporary) {
    io::Hdf5File journal(temporary, Mode::create);
    journal.put_text("fingerprint", fingerprint_.text());
    journal.put("finished", finished_);
    create_timings(journal, std::ssize(timings_));
    write_timings(journal, timings_, earlier_seconds_ + watch_.seconds());
    journal.close();
  });
}

std::vector<parallel::Run> Output::pending_units() const {
  std::vector<parallel::Run> pending(plan_.fields.size());
  for (std::int64_t unit = 0; unit < std::ssize(finished_); ++unit) {
    if (finished_[unit] == std::byte{0}) pending[plan_.units[unit].field].push_back(unit);
  }
  std::erase(pending, parallel::Run());
  return pending;
}

void Output::write(std::int64_t unit, std::span<const Row> rows, std::span<const float> stamps) {
  staging_->write_rows("rows", io::Type::byte, plan_.units[unit].position, std::ssize(rows),
                       rows.data());
  const std::size_t pixels = stamps.size() / rows.size();
  for (std::size_t first = 0, next = 1; first < rows.size() && pixels > 0; first = next++) {
    while (next < rows.size() && rows[next].index == rows[next - 1].index + 1) ++next;
    results_->write_rows(kStampsName, io::Type::float32, rows[first].index,
                         static_cast<std::int64_t>(next - first), &stamps[first * pixels]);
  }
  written_.push_back(unit);
  unflushed_bytes_ += stamps.size_bytes();
  if (unflushed_bytes_ < kWritebackBytes) return;
  unflushed_bytes_ = 0;
  io::start_writeback(folder_ / kResults);
}

void Output::checkpoint(const Timings& spent) {
  StageClock clock;
  world_.together([&] { results_->flush(); });
  world_.together([&] { staging_->flush(); });
  clock.book(Stage::checkpoint);
  add(clock.timings, spent);
  for (const std::int64_t unit : world_.join(std::exchange(written_, {})))
    finished_[unit] = std::byte{1};
  for (std::size_t rank = 0; const Timings& more : world_.join(std::vector{clock.timings})) {
    add(timings_[rank++ % timings_.size()], more);
  }
  world_.on_root([&] { write_journal(); });
}

void Output::finish(const std::function<void(io::Hdf5File&, const Batches&)>& complete) {
  world_.together([&] { results_->close(); });
  world_.together([&] { staging_->close(); });
  world_.on_root([&] {
    io::Hdf5File staging(folder_ / kStaging, Mode::read);
    io::Hdf5File results(folder_ / kResults, Mode::update);
    auto unit = plan_.units.begin();
    complete(results, [&] {
      // A batch may end where its rows leave no gap: at the end of a field, or anywhere in a cube.
      std::vector<Row> rows;
      for (std::int64_t end = 0; unit != plan_.units.end(); ++unit) {
        if (rows.size() >= kBatchRows && end == unit->position) break;
        rows.resize(rows.size() + unit->objects);
        staging.read_rows("rows", io::Type::byte, unit->position, unit->objects,
                          &*(rows.end() - unit->objects));
        end = std::max(end, rows.back().index + 1);
      }
      std::ranges::sort(rows, {}, &Row::index);
      return rows;
    });
    write_timings(results, timings_, earlier_seconds_ + watch_.seconds());
    results.close();
    seal(folder_ / kResults);
    io::publish(folder_ / kResults, path_);
    remove_work(folder_);
  });
}

}  // namespace skysharp::pipeline
