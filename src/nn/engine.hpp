#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "nn/architecture.hpp"

namespace skysharp::nn {

/// The type of the dense convolutions' inputs and weights; their sums are always f32. A CPU
/// without bf16 instructions rounds to bf16 and multiplies in f32.
enum class Precision : std::uint8_t { f32, bf16 };

/// bf16 where the CPU has instructions for it, unless the network has layers that Winograd's method
/// runs in f32 with a quarter of the arithmetic.
Precision fastest_precision(const Architecture& architecture);

/// The name of the instruction set that our own kernels run on.
std::string instruction_set();

enum class Mode : std::uint8_t {
  inference,  ///< no backward pass follows, so tensors share memory
  frozen,     ///< training, with batch norm's running statistics
  training,   ///< training, with each batch's own
};

struct Extent {
  int images = 0;
  int rows = 0;
  int cols = 0;

  auto operator<=>(const Extent&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Runs one network, forwards and backwards, on the calling thread. It owns all of its scratch
/// memory, so each thread makes its own. Tensors are (image, row, column, channel).
class Engine {
 public:
  /// The architecture must outlive the engine.
  explicit Engine(const Architecture& architecture, Precision precision = Precision::f32);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  /// Takes new parameters, which must stay in place until the next call.
  void load(std::span<const float> parameters);

  /// The result is valid until the next call.
  std::span<const float> forward(std::span<const float> input, Extent extent,
                                 Mode mode = Mode::inference);

  /// Propagates the gradient of a loss with respect to the last output. Needs f32, and a
  /// forward pass that was not for inference.
  void backward(std::span<const float> output_gradient);

  /// Adds to `gradient` the sum over all backward passes since the last call. For a running mean
  /// or variance, each image adds that value's excess over its batch's.
  void collect(std::span<float> gradient);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skysharp::nn
