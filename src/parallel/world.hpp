#pragma once

#include <cstdint>

#include "core/communicator.hpp"

namespace skysharp::parallel {

/// All the ranks of the job. A program has one World, and only its main thread uses it.
class World final : public Communicator {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  /// `requested`, or if that is 0, OMP_NUM_THREADS or else this rank's share of its cores.
  [[nodiscard]] int threads(std::int64_t requested) const;
  /// Warns if the cores are oversubscribed, or if Slurm's tasks are not MPI's ranks. All ranks call
  /// it.
  void warn_of_waste(int threads) const;

  /// All throw the first rank's error as a SharedError, or Stopped if there is no other.
  void together(const std::function<void()>& action) const override;
  void sum(std::span<float> values) const override;
  void sum(std::span<double> values) const override;
  void exchange(std::span<const float> sent, int to, std::span<float> received,
                int from) const override;
  [[nodiscard]] std::unique_ptr<Transposition> transposition(
      const Transposition::Shape& shape) const override;

  /// Ends every rank at once, for an error that the others know nothing of.
  [[noreturn]] static void abort(int status);

 private:
  void join_bytes(std::span<const std::byte> mine, const Allocator& allocate) const override;

  int rank_ = 0;
  int size_ = 1;
  double cores_ = 1;  ///< this rank's share
};

}  // namespace skysharp::parallel
