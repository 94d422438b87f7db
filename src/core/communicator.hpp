// The ranks that share some work, as code that must not link MPI sees them.

#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace skysharp {

/// An error that every rank throws together, so that only one of them needs to report it.
class SharedError : public std::runtime_error {
 public:
  SharedError(const std::string& message, bool from_input)
      : std::runtime_error(message), bad_input(from_input) {}
  bool bad_input;
};

/// Moves a matrix of tuples between two ways of sharing it among the ranks. In `by_columns` a rank
/// holds every row of its block of columns, and in `by_rows` every column of its block of rows.
/// Both are row-major, and the last ranks hold less.
class Transposition {
 public:
  struct Shape {
    std::ptrdiff_t rows, cols, tuple, row_block, col_block;
  };

  virtual ~Transposition() = default;
  [[nodiscard]] virtual float* by_columns() = 0;
  [[nodiscard]] virtual float* by_rows() = 0;
  /// Each destroys the other arrangement.
  virtual void to_rows() = 0;
  virtual void to_columns() = 0;
};

/// Every rank must make the same calls, except of `rank`, `size`, `root` and `exchange`.
class Communicator {
 public:
  static constexpr int kNobody = -1;

  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] bool root() const { return rank() == 0; }

  /// Runs `action` on each rank. If it throws on any, all throw. It must not communicate.
  virtual void together(const std::function<void()>& action) const = 0;
  /// The same, with `action` run on rank 0 alone.
  void on_root(const std::function<void()>& action) const {
    together([&] {
      if (root()) action();
    });
  }

  /// Adds the ranks' values, and gives each the same sums.
  virtual void sum(std::span<float> values) const = 0;
  virtual void sum(std::span<double> values) const = 0;
  [[nodiscard]] bool any(bool condition) const {
    return !join(std::vector<char>(condition ? 1 : 0)).empty();
  }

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

  /// Sends to one rank while it receives from another. Only the ranks concerned call it.
  virtual void exchange(std::span<const float> sent, int to, std::span<float> received,
                        int from) const = 0;
  /// Null for one rank, which holds the whole matrix either way.
  [[nodiscard]] virtual std::unique_ptr<Transposition> transposition(
      const Transposition::Shape& shape) const = 0;

 protected:
  using Allocator = std::function<std::byte*(std::size_t bytes)>;

 private:
  virtual void join_bytes(std::span<const std::byte> mine, const Allocator& allocate) const = 0;
};

/// One rank on its own.
class Serial final : public Communicator {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void together(const std::function<void()>& action) const override { action(); }
  void sum(std::span<float> /*values*/) const override {}
  void sum(std::span<double> /*values*/) const override {}
  void exchange(std::span<const float> sent, int /*to*/, std::span<float> received,
                int /*from*/) const override {
    std::ranges::copy(sent, received.begin());
  }
  [[nodiscard]] std::unique_ptr<Transposition> transposition(
      const Transposition::Shape& /*shape*/) const override {
    return nullptr;
  }

 private:
  void join_bytes(std::span<const std::byte> mine, const Allocator& allocate) const override {
    std::ranges::copy(mine, allocate(mine.size()));
  }
};

inline const Serial kSerial;

}  // namespace skysharp
