#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace skysharp::parallel {

/// An error that every rank throws together, so that only one of them needs to report it.
class SharedError : public std::runtime_error {
 public:
  SharedError(const std::string& message, bool from_input)
      : std::runtime_error(message), bad_input(from_input) {}
  bool bad_input;
};

/// All the ranks of the job. A program has one World, and only its main thread uses it. Every
/// method but `rank`, `size`, `root` and `threads` must be called by all ranks.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool root() const { return rank_ == 0; }

  /// `requested`, or if that is 0, OMP_NUM_THREADS or else this rank's share of its cores.
  [[nodiscard]] int threads(std::int64_t requested) const;
  /// Warns if the cores are oversubscribed, or if Slurm's tasks are not MPI's ranks.
  void warn_of_waste(int threads) const;

  /// Runs `action` on each rank. If it throws on any, all throw the first rank's error as a
  /// SharedError, or Stopped if there is no other. The action itself must not communicate.
  void together(const std::function<void()>& action) const;
  /// The same, with `action` run on rank 0 alone.
  void on_root(const std::function<void()>& action) const;

  /// Adds the ranks' values, and gives each the same sums.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  [[nodiscard]] bool any(bool condition) const;

  /// Gives every rank all the ranks' values, in rank order.
  template <class Value>
  [[nodiscard]] std::vector<Value> join(const std::vector<Value>& mine) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Value> all;
    join_bytes(std::as_bytes(std::span(mine)), [&](std::size_t bytes) {
      all.resize(bytes / sizeof(Value));
      return reinterpret_cast<std::byte*>(all.data());
    });
    return all;
  }

  [[nodiscard]] std::vector<std::string> join(const std::vector<std::string>& mine) const;

  /// Ends every rank at once, for an error that the others know nothing of.
  [[noreturn]] static void abort(int status);

 private:
  void join_bytes(std::span<const std::byte> mine,
                  const std::function<std::byte*(std::size_t bytes)>& allocate) const;

  int rank_ = 0;
  int size_ = 1;
  double cores_ = 1;  ///< this rank's share
};

}  // namespace skysharp::parallel
