#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "nn/engine.hpp"
#include "nn/operators/buffer.hpp"

namespace skysharp::nn {

struct Tensor {
  Extent extent;
  int channels = 0;
  float* values = nullptr;
  float* gradients = nullptr;

  /// Rows are counted through all the images.
  [[nodiscard]] int all_rows() const { return extent.images * extent.rows; }
  [[nodiscard]] std::ptrdiff_t pixels() const { return std::ptrdiff_t{all_rows()} * extent.cols; }
  [[nodiscard]] std::ptrdiff_t size() const { return pixels() * channels; }
  [[nodiscard]] std::ptrdiff_t offset(int row, int col) const {
    return (std::ptrdiff_t{row} * extent.cols + col) * channels;
  }
  [[nodiscard]] float* value(int row, int col = 0) const { return values + offset(row, col); }
  [[nodiscard]] float* gradient(int row, int col = 0) const { return gradients + offset(row, col); }
};

/// What the layers of one engine share.
struct Workspace {
  Precision precision = Precision::f32;
  Mode mode = Mode::inference;
  std::vector<Tensor> tensors;
  std::span<const float> parameters;
  std::vector<float> parameter_gradients;
  std::array<Buffer, 3> scratch;  ///< Free for any layer to use during one call.
};

/// The implementation of one layer. `backward` adds to the gradients of the layer's inputs and
/// parameters, and may spoil that of its output.
class Operator {
 public:
  Operator(const Layer& layer, Workspace& workspace)
      : layer_(layer),
        workspace_(workspace),
        input_(workspace.tensors[layer.inputs.front().tensor]),
        output_(workspace.tensors[layer.output.tensor]) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Called when the parameters have changed.
  virtual void load() {}
  virtual void forward() = 0;
  virtual void backward() = 0;
  /// Hands over any parameter gradient that `backward` has kept in a layout of its own.
  virtual void flush() {}

 protected:
  [[nodiscard]] const float* parameter(const Block& block) const {
    return block.size() == 0 ? nullptr : &workspace_.parameters[block.offset];
  }
  [[nodiscard]] float* gradient(const Block& block) const {
    return &workspace_.parameter_gradients[block.offset];
  }
  /// Takes the output's gradient back through the layer's ReLU and bias.
  void backward_through_epilogue() const;

  const Layer& layer_;
  Workspace& workspace_;
  Tensor& input_;
  Tensor& output_;
};

bool cpu_has_bf16();

std::unique_ptr<Operator> make_direct_convolution(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_winograd_convolution(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_separable(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_activation(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_pooling(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_joining(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_enlargement(const Layer& layer, Workspace& workspace);
std::unique_ptr<Operator> make_spreading(const Layer& layer, Workspace& workspace);

}  // namespace skysharp::nn
