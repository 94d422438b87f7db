#include "skysharp/nn/engine.hpp"

#include <algorithm>
#include <stdexcept>

#include "operator.hpp"
#include "single_threaded.hpp"

namespace skysharp::nn {
namespace {

std::unique_ptr<Operator> make_convolution(const Layer& layer, Workspace& workspace) {
  const bool winograd = layer.kernel == 3 && workspace.precision == Precision::f32 &&
                        layer.inputs.front().channels % kGroup == 0 &&
                        layer.output.channels % kGroup == 0;
  return winograd ? make_winograd_convolution(layer, workspace)
                  : make_direct_convolution(layer, workspace);
}

std::unique_ptr<Operator> make_operator(const Layer& layer, Workspace& workspace) {
  switch (layer.operation) {
    case Operation::convolution:
      return make_convolution(layer, workspace);
    case Operation::separable:
      return make_separable(layer, workspace);
    case Operation::activation:
      return make_activation(layer, workspace);
    case Operation::pooling:
      return make_pooling(layer, workspace);
    case Operation::enlargement:
      return make_enlargement(layer, workspace);
    case Operation::spreading:
      return make_spreading(layer, workspace);
  }
  throw std::logic_error("unknown operation");
}

}  // namespace

void Operator::backward_through_epilogue() const {
  if (layer_.relu)
    kernels().rectify_backward(output_.value(0), output_.gradient(0), output_.size());
  if (layer_.bias.size() == 0) return;
  for (std::ptrdiff_t at = 0; at < output_.size(); at += output_.channels) {
    kernels().add(output_.gradient(0) + at, gradient(layer_.bias), output_.channels);
  }
}

struct Engine::State {
  const Architecture& architecture;
  Workspace workspace{};
  std::vector<std::unique_ptr<Operator>> operators{};
};

Engine::Engine(const Architecture& architecture, Precision precision)
    : state_(new State{architecture}) {
  Workspace& workspace = state_->workspace;
  workspace.precision = precision;
  for (const TensorShape& shape : architecture.tensors) {
    workspace.tensors.emplace_back().channels = shape.channels;
  }
  for (const Layer& layer : architecture.layers) {
    state_->operators.push_back(make_operator(layer, workspace));
  }
}

Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::load(std::span<const float> parameters) {
  if (parameters.size() != state_->architecture.parameter_count()) {
    throw std::invalid_argument("the parameters do not fit the architecture");
  }
  state_->workspace.parameters = parameters;
  for (const auto& layer : state_->operators) layer->load();
}

std::span<const float> Engine::forward(std::span<const float> input, Extent extent,
                                       Statistics statistics) {
  const SingleThreaded single_threaded;
  Workspace& workspace = state_->workspace;
  workspace.statistics = statistics;
  for (std::size_t i = 0; Tensor & tensor : workspace.tensors) {
    const int level = state_->architecture.tensors[i++].level;
    tensor.extent = {extent.images, extent.rows >> level, extent.cols >> level};
    tensor.values.resize(tensor.size());
  }
  const int granularity = state_->architecture.granularity();
  if (extent.rows % granularity != 0 || extent.cols % granularity != 0 ||
      std::ssize(input) != workspace.tensors.front().size()) {
    throw std::invalid_argument("the input's size does not suit the network");
  }
  std::ranges::copy(input, workspace.tensors.front().values.data());
  for (const auto& layer : state_->operators) layer->forward();
  return workspace.tensors.back().values.span();
}

void Engine::backward(std::span<const float> output_gradient) {
  const SingleThreaded single_threaded;
  Workspace& workspace = state_->workspace;
  if (workspace.precision != Precision::f32 ||
      std::ssize(output_gradient) != workspace.tensors.back().size()) {
    throw std::invalid_argument("a backward pass needs f32, and a gradient for each output");
  }
  workspace.parameter_gradients.resize(workspace.parameters.size());
  for (Tensor& tensor : workspace.tensors) tensor.gradients.zero(tensor.size());
  std::ranges::copy(output_gradient, workspace.tensors.back().gradients.data());
  std::for_each(state_->operators.rbegin(), state_->operators.rend(),
                [](const auto& layer) { layer->backward(); });
}

void Engine::collect(std::span<float> gradient) {
  std::vector<float>& sums = state_->workspace.parameter_gradients;
  if (sums.empty()) return;
  for (const auto& layer : state_->operators) layer->flush();
  kernels().add(sums.data(), gradient.data(), std::ssize(sums));
  std::ranges::fill(sums, 0.F);
}

}  // namespace skysharp::nn
