#include "crew.hpp"

#include <algorithm>
#include <chrono>

#include <omp.h>

namespace skysharp::pipeline {
namespace {

/// Objects kept waiting for each other thread, to last while the main thread reads.
constexpr std::size_t kReserve = 24;
/// How many objects before it needs a unit a rank asks for it.
constexpr std::size_t kAskAhead = 48;

}  // namespace

Crew::Crew(const Plan& plan, FieldCache& fields, const Recipe& recipe, Output& output, int threads)
    : plan_(plan), fields_(fields), recipe_(recipe), output_(output), processors_(threads) {}

Timings Crew::work(parallel::WorkQueue& queue, const std::function<void()>& supervise) {
  Timings total{};
  dismissed_ = false;
#pragma omp parallel num_threads(processors_.size())
  {
    StageClock clock;
    const int thread = omp_get_thread_num();
    error_.guard([&] {
      std::optional<Processor>& processor = processors_[thread];
      if (!processor) processor.emplace(recipe_);
      thread == 0 ? lead(queue, supervise, *processor, clock) : follow(*processor, clock);
    });
    if (thread == 0) {
      std::unique_lock lock(mutex_);
      dismissed_ = true;
      lock.unlock();
      changed_.notify_all();
      queue.finish();
    }
#pragma omp barrier
    clock.book(Stage::wait);
#pragma omp critical
    add(total, clock.timings);
  }
  error_.rethrow();
  return total;
}

void Crew::lead(parallel::WorkQueue& queue, const std::function<void()>& supervise,
                Processor& processor, StageClock& clock) {
  const std::size_t reserve = kReserve * (processors_.size() - 1);
  for (bool drained = false; !error_.failed() && !(drained && jobs_.empty());) {
    queue.serve();
    if (waiting() <= reserve + kAskAhead) queue.prefetch();
    const bool hungry = !drained && waiting() <= reserve;
    const std::optional<std::int64_t> unit = hungry ? queue.next() : std::nullopt;
    drained = drained || (hungry && !unit);
    clock.book(Stage::wait);
    if (unit) {
      // In a sparse field the reading is all that can hide the wait for the next unit.
      if (waiting() + plan_.units[*unit].objects <= reserve + kAskAhead) queue.prefetch();
      load(*unit);
      clock.book(Stage::read);
    } else if (!process_one(processor, clock)) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, std::chrono::microseconds(200));
      clock.book(Stage::wait);
    }
    write_finished(queue);
    clock.book(Stage::write);
    supervise();
  }
}

void Crew::follow(Processor& processor, StageClock& clock) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return dismissed_ || waiting_ > 0; });
    if (dismissed_) return;
    lock.unlock();
    clock.book(Stage::wait);
    process_one(processor, clock);
  }
}

std::size_t Crew::waiting() {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

bool Crew::process_one(Processor& processor, StageClock& clock) {
  std::unique_lock lock(mutex_);
  if (waiting_ == 0) return false;
  Job& job = *std::ranges::find_if(
      jobs_, [](const Job& held) { return held.claimed < held.entries.size(); });
  const std::size_t i = job.claimed++;
  --waiting_;
  lock.unlock();

  const CrashLog::Suspect suspect(job.unit);
  const survey::Entry& entry = job.entries[i];
  const std::span stamp(job.stamps.data() + i * job.stamps.cols(), job.stamps.cols());
  Row& row = job.rows[i] = processor.process(entry, job.cutter, stamp, clock);
  row.field = plan_.units[job.unit].field;
  row.index = plan_.fields[row.field].first_row + entry.row;

  lock.lock();
  ++job.finished;
  return true;
}

void Crew::load(std::int64_t unit) {
  const Index objects = plan_.units[unit].objects;
  Job job{read_unit(plan_, fields_, unit, output_.set_aside(unit)), std::vector<Row>(objects),
          Image(objects, recipe_.save_stamps ? recipe_.stamp.area() : 0)};
  std::unique_lock lock(mutex_);
  waiting_ += job.entries.size();
  jobs_.push_back(std::move(job));
  lock.unlock();
  changed_.notify_all();
}

void Crew::write_finished(parallel::WorkQueue& queue) {
  std::list<Job> finished;
  std::unique_lock lock(mutex_);
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto job = next++;
    if (job->finished == job->entries.size()) finished.splice(finished.end(), jobs_, job);
  }
  lock.unlock();
  for (const Job& job : finished) {
    output_.write(job.unit, job.rows,
                  {job.stamps.data(), static_cast<std::size_t>(job.stamps.size())});
    queue.report({std::ssize(job.rows), std::ranges::count_if(job.rows, [](const Row& row) {
                    return (row.flags & kFailures) != 0;
                  })});
  }
}

}  // namespace skysharp::pipeline
