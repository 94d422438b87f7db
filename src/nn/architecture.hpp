#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace skysharp::nn {

/// A tensor holds its channels last, at 1 / 2^level of the input's width and height.
struct TensorShape {
  int channels = 0;
  int level = 0;
};

/// Consecutive channels of one tensor. A list of slices is a concatenation that is never copied.
struct Slice {
  int tensor = 0;
  int first = 0;
  int channels = 0;
};

/// What a block of parameters is, which decides how it starts and how it is trained.
enum class Role : std::uint8_t { weights, final_weights, filters, gain, bias, mean, variance };

/// A row-major matrix within the network's one parameter vector.
struct Block {
  std::size_t offset = 0;
  int rows = 0;
  int cols = 0;
  Role role = Role::bias;

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows) * cols; }
  [[nodiscard]] bool trainable() const { return role != Role::mean && role != Role::variance; }
  template <class Value>
  [[nodiscard]] std::span<Value> in(std::span<Value> parameters) const {
    return parameters.subspan(offset, size());
  }
};

/// The channels that a separable layer writes: the growth rate of the paper's dense blocks.
inline constexpr int kGrowth = 12;

enum class Operation : std::uint8_t {
  convolution,  ///< dense, zero-padded, then the optional bias and ReLU
  separable,    ///< batch norm, activation, 3x3 depthwise, 1x1 pointwise
  activation,   ///< batch norm, activation, and a 2x2 average if the output is one level down
  pooling,      ///< 2x2 average
  joining,      ///< the inputs side by side, each enlarged if it is one level down
  enlargement,  ///< the first input enlarged by repeating its pixels, plus the second
  spreading,    ///< the second half of an up-convolution: see `Builder::up_convolution`
};

struct BatchNorm {
  static constexpr float kEpsilon = 1e-3F;
  Block gain{}, bias{}, mean{}, variance{};
  bool swish = false;  ///< the activation that follows, if not ReLU
};

struct Layer {
  Operation operation = Operation::convolution;
  std::vector<Slice> inputs{};
  Slice output{};
  int kernel = 1;
  bool relu = false;
  Block weights{};  ///< (kernel row, kernel column, input channel) x output channel
  Block filters{};  ///< depthwise: (kernel row, kernel column) x channel
  Block bias{};
  BatchNorm norm{};
};

/// The description of a network that both inference and training run. The first tensor is the
/// input and the last is the output.
struct Architecture {
  std::vector<TensorShape> tensors;
  std::vector<Layer> layers;
  std::vector<Block> blocks;

  [[nodiscard]] std::size_t parameter_count() const;
  [[nodiscard]] std::size_t trainable_count() const;
  /// The input's width and height must be multiples of this.
  [[nodiscard]] int granularity() const;
  [[nodiscard]] std::vector<float> initial_parameters(std::int64_t seed) const;
};

/// What a model file records of its architecture.
struct Design {
  std::string family;                ///< "xdense", "classical" or "unet"
  std::vector<std::int64_t> widths;  ///< by level: layers in a dense block, or channels
  std::string activation = "relu";   ///< after batch norm: that or "swish"

  bool operator==(const Design&) const = default;
};

/// Throws InputError for a design that names no network.
Architecture build(const Design& design, int input_channels, int output_channels);

}  // namespace skysharp::nn
