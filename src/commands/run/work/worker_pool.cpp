#include "commands/run/work/worker_pool.hpp"

#include <algorithm>
#include <chrono>

#include <omp.h>

#include "commands/run/work/crash_log.hpp"
#include "core/stop.hpp"

namespace skysharp::commands {
namespace {

/// Objects kept waiting for each other thread, to last while the main thread reads.
constexpr std::size_t kReserve = 24;
/// How many objects before it needs a unit a rank asks for it.
constexpr std::size_t kAskAhead = 48;

}  // namespace

WorkerPool::WorkerPool(const Plan& plan, UnitReader& reader, const process::Settings& processing,
                       Pass& pass, int threads)
    : plan_(plan), reader_(reader), processing_(processing), pass_(pass), processors_(threads) {}

Timings WorkerPool::work(parallel::WorkQueue& queue, const std::function<void()>& supervise) {
  Timings total{};
  dismissed_ = false;
#pragma omp parallel num_threads(processors_.size())
  {
    StageClock clock;
    const int thread = omp_get_thread_num();
    error_.guard([&] {
      std::optional<process::Processor>& processor = processors_[thread];
      if (!processor) processor.emplace(processing_);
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
  jobs_.clear();
  waiting_ = 0;
  error_.rethrow();
  return total;
}

void WorkerPool::lead(parallel::WorkQueue& queue, const std::function<void()>& supervise,
                      process::Processor& processor, StageClock& clock) {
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
      if (waiting() + plan_.unit(*unit).objects <= reserve + kAskAhead) queue.prefetch();
      try {
        load(queue, *unit);
      } catch (const Stopped&) {
        return;
      }
      clock.book(Stage::read);
    } else if (!process_one(processor, clock)) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, std::chrono::microseconds(200));
      clock.book(Stage::wait);
    }
    write_finished(queue);
    clock.book(Stage::write);
    supervise();
    if (stop_overdue()) return;
  }
}

void WorkerPool::follow(process::Processor& processor, StageClock& clock) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return dismissed_ || waiting_ > 0; });
    if (dismissed_) return;
    lock.unlock();
    clock.book(Stage::wait);
    process_one(processor, clock);
  }
}

std::size_t WorkerPool::waiting() {
  const std::lock_guard lock(mutex_);
  return waiting_;
}

bool WorkerPool::process_one(process::Processor& processor, StageClock& clock) {
  std::unique_lock lock(mutex_);
  if (waiting_ == 0) return false;
  Job& job = *std::ranges::find_if(
      jobs_, [](const Job& held) { return held.claimed < held.to_do.size(); });
  const std::size_t i = job.claimed++;
  --waiting_;
  lock.unlock();

  const CrashLog::Suspect suspect(job.suspect);
  Image& stamps = job.results.stamps;
  const auto [scene, source] = job.to_do[i];
  const Flags flags =
      processor.process(*scene, *source, job.results.rows[static_cast<std::int64_t>(i)],
                        std::span(stamps.data() + i * stamps.cols(), stamps.cols()), clock);

  lock.lock();
  job.failures += (flags & kFailures) != 0 ? 1 : 0;
  ++job.finished;
  return true;
}

void WorkerPool::load(parallel::WorkQueue& queue, std::int64_t unit) {
  Job job{{unit}, reader_.suspect(unit)};
  queue.unattended([&] { static_cast<LoadedUnit&>(job) = reader_.read(unit); });
  job.to_do = job.sources();
  std::unique_lock lock(mutex_);
  waiting_ += job.to_do.size();
  jobs_.push_back(std::move(job));
  lock.unlock();
  changed_.notify_all();
}

void WorkerPool::write_finished(parallel::WorkQueue& queue) {
  std::list<Job> finished;
  std::unique_lock lock(mutex_);
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto job = next++;
    if (job->finished == job->to_do.size()) finished.splice(finished.end(), jobs_, job);
  }
  lock.unlock();
  for (Job& job : finished) {
    pass_.write(job);
    queue.report({job.results.rows.size(), job.failures});
  }
}

}  // namespace skysharp::commands
