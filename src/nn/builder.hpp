#pragma once

#include <utility>
#include <vector>

#include "nn/architecture.hpp"

namespace skysharp::nn {

/// Assembles an Architecture layer by layer. Each method returns the slice that its layer writes.
class Builder {
 public:
  using Slices = std::vector<Slice>;

  explicit Builder(bool swish) : swish_(swish) {}

  Slice tensor(int channels, int level) {
    network_.tensors.push_back({channels, level});
    return {static_cast<int>(network_.tensors.size()) - 1, 0, channels};
  }

  Slice linear(Slice input, int channels, int kernel, Role role = Role::weights) {
    return add({.operation = Operation::convolution,
                .inputs = {input},
                .output = tensor(channels, level(input)),
                .kernel = kernel,
                .weights = block(kernel * kernel * input.channels, channels, role)});
  }

  Slice affine(Slice input, int channels, int kernel, Role role = Role::weights) {
    const Slice output = linear(input, channels, kernel, role);
    network_.layers.back().bias = block(1, channels, Role::bias);
    return output;
  }

  Slice rectified(Slice input, int channels) {
    const Slice output = affine(input, channels, 3);
    network_.layers.back().relu = true;
    return output;
  }

  void separable(const Slices& inputs, Slice output) {
    add({.operation = Operation::separable,
         .inputs = inputs,
         .output = output,
         .weights = block(channels(inputs), output.channels, Role::weights),
         .filters = block(9, channels(inputs), Role::filters),
         .norm = batch_norm(channels(inputs))});
  }

  Slice activation(const Slices& inputs, bool pooled) {
    return add({.operation = Operation::activation,
                .inputs = inputs,
                .output = tensor(channels(inputs), level(inputs.front()) + (pooled ? 1 : 0)),
                .norm = batch_norm(channels(inputs))});
  }

  Slice pooling(Slice input) {
    return add({.operation = Operation::pooling,
                .inputs = {input},
                .output = tensor(input.channels, level(input) + 1)});
  }

  Slice joining(const Slices& inputs, int level) {
    return add({.operation = Operation::joining,
                .inputs = inputs,
                .output = tensor(channels(inputs), level)});
  }

  Slice enlargement(Slice coarse, Slice skip) {
    return add({.operation = Operation::enlargement,
                .inputs = {coarse, skip},
                .output = tensor(skip.channels, level(skip))});
  }

  /// A 2x2 convolution of the enlarged input, with bias and ReLU. Enlarging only repeats pixels,
  /// so each tap is applied once to the small image and its result is spread over the four
  /// pixels that share it: a quarter of the arithmetic.
  Slice up_convolution(Slice input) {
    const Slice taps = linear(input, 4 * input.channels, 1);
    return add({.operation = Operation::spreading,
                .inputs = {taps},
                .output = tensor(input.channels, level(input) - 1),
                .relu = true,
                .bias = block(1, input.channels, Role::bias)});
  }

  [[nodiscard]] int level(Slice slice) const { return network_.tensors[slice.tensor].level; }
  Architecture finish() && { return std::move(network_); }

 private:
  static int channels(const Slices& slices) {
    int total = 0;
    for (const Slice& slice : slices) total += slice.channels;
    return total;
  }

  Block block(int rows, int cols, Role role) {
    const std::size_t offset = network_.blocks.empty() ? 0 : network_.parameter_count();
    return network_.blocks.emplace_back(Block{offset, rows, cols, role});
  }

  BatchNorm batch_norm(int channels) {
    return {block(1, channels, Role::gain), block(1, channels, Role::bias),
            block(1, channels, Role::mean), block(1, channels, Role::variance), swish_};
  }

  Slice add(Layer layer) { return network_.layers.emplace_back(std::move(layer)).output; }

  bool swish_;
  Architecture network_;
};

}  // namespace skysharp::nn
