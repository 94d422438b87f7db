#include "parallel/work_queue.hpp"

#include <array>
#include <chrono>
#include <condition_variable>
#include <utility>

#include <mpi.h>

#include "core/first_error.hpp"

namespace skysharp::parallel {
namespace {

constexpr int kRequestTag = 1;
constexpr int kReplyTag = 2;
constexpr std::int64_t kNoUnit = -1;
constexpr std::chrono::milliseconds kDeputyInterval(1);

/// The objects finished and failed since the last request, and whether to close the round.
using Request = std::array<std::int64_t, 3>;

}  // namespace

WorkQueue::WorkQueue(const World& world, std::span<const Run> runs)
    : world_(world),
      dispatcher_(runs, world.size()),
      workers_(world.root() ? world.size() - 1 : 0) {
  if (workers_ == 0) return;
  deputy_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex asleep;
    std::unique_lock sleep(asleep);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(sleep, stop, kDeputyInterval, [&] { return stop.stop_requested(); })) {
      if (const std::unique_lock turn(serving_, std::try_to_lock); turn) serve();
    }
  });
}

void WorkQueue::unattended(const std::function<void()>& step) {
  FirstError error;
  attending_.unlock();
  error.guard(step);
  attending_.lock();
  error.rethrow();
}

std::int64_t WorkQueue::take(int rank) {
  return closed_ ? kNoUnit : dispatcher_.next(rank).value_or(kNoUnit);
}

void WorkQueue::prefetch() {
  if (world_.root() || asked_ || dismissed_) return;
  const auto [objects, failures] = std::exchange(tally_, {});
  const Request request{objects, failures, closed_ ? 1 : 0};
  MPI_Send(request.data(), request.size(), MPI_INT64_T, 0, kRequestTag, MPI_COMM_WORLD);
  asked_ = true;
}

std::optional<std::int64_t> WorkQueue::next() {
  if (dismissed_) return std::nullopt;
  std::int64_t unit = kNoUnit;
  if (world_.root()) {
    unit = take(0);
  } else {
    prefetch();
    MPI_Recv(&unit, 1, MPI_INT64_T, 0, kReplyTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    asked_ = false;
  }
  dismissed_ = unit == kNoUnit;
  return dismissed_ ? std::nullopt : std::optional(unit);
}

void WorkQueue::answer_one() {
  Request request{};
  MPI_Status status;
  MPI_Recv(request.data(), request.size(), MPI_INT64_T, MPI_ANY_SOURCE, kRequestTag, MPI_COMM_WORLD,
           &status);
  report({request[0], request[1]});
  if (request[2] != 0) close();
  const std::int64_t unit = take(status.MPI_SOURCE);
  if (unit == kNoUnit) --workers_;
  MPI_Send(&unit, 1, MPI_INT64_T, status.MPI_SOURCE, kReplyTag, MPI_COMM_WORLD);
}

void WorkQueue::serve() {
  // Open MPI's probe looks at its queue before it takes in what has arrived, so it needs two.
  for (int misses = 0; workers_ > 0 && misses < 2;) {
    int waiting = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, kRequestTag, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE);
    misses = waiting != 0 ? 0 : misses + 1;
    if (waiting != 0) answer_one();
  }
}

void WorkQueue::close() { closed_ = true; }

void WorkQueue::finish() {
  close();
  while (next()) {
  }
  while (workers_ > 0) answer_one();
}

void share_out(const World& world, std::span<const Run> runs,
               const std::function<void(std::int64_t task)>& task) {
  if (runs.empty()) return;
  FirstError error;
  WorkQueue queue(world, runs);
  error.guard([&] {
    while (const std::optional number = queue.next()) {
      queue.serve();
      queue.unattended([&] { task(*number); });
    }
  });
  queue.finish();
  world.together([&] { error.rethrow(); });
}

}  // namespace skysharp::parallel
