#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "skysharp/parallel/world.hpp"

namespace skysharp::parallel {

/// The ranks that share one image: all of the World, or this one alone. Every member must make
/// the same calls.
class Team {
 public:
  Team() = default;
  explicit Team(const World& world) : world_(world.size() > 1 ? &world : nullptr) {}

  [[nodiscard]] int rank() const { return world_ != nullptr ? world_->rank() : 0; }
  [[nodiscard]] int size() const { return world_ != nullptr ? world_->size() : 1; }
  [[nodiscard]] bool root() const { return rank() == 0; }

  /// As World's.
  void together(const std::function<void()>& action) const {
    world_ != nullptr ? world_->together(action) : action();
  }
  void on_root(const std::function<void()>& action) const {
    world_ != nullptr ? world_->on_root(action) : action();
  }
  template <class Value>
  [[nodiscard]] std::vector<Value> join(const std::vector<Value>& mine) const {
    return world_ != nullptr ? world_->join(mine) : mine;
  }

  void sum(std::span<float> values) const {
    if (world_ != nullptr) world_->sum(values);
  }

  static constexpr int kNobody = -1;
  /// Sends to one rank while it receives from another. Only the ranks concerned call it.
  void exchange(std::span<const float> sent, int to, std::span<float> received, int from) const;

 private:
  const World* world_ = nullptr;
};

/// Moves a matrix of tuples between two ways of sharing it among all ranks, with FFTW's MPI
/// transposes. In `by_columns` a rank holds every row of its `col_block` columns, and in `by_rows`
/// every column of its `row_block` rows. Both are row-major, and the last ranks hold less.
class Transposition {
 public:
  Transposition(std::ptrdiff_t rows, std::ptrdiff_t cols, std::ptrdiff_t tuple,
                std::ptrdiff_t row_block, std::ptrdiff_t col_block);
  Transposition(const Transposition&) = delete;
  Transposition& operator=(const Transposition&) = delete;
  ~Transposition();

  [[nodiscard]] float* by_columns() const;
  [[nodiscard]] float* by_rows() const;
  /// Each destroys the other arrangement.
  void to_rows() const;
  void to_columns() const;

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace skysharp::parallel
