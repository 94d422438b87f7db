#include "nn/engine.hpp"

#include <algorithm>
#include <stdexcept>

#include "nn/operators/operator.hpp"
#include "nn/operators/single_threaded.hpp"

namespace skysharp::nn {
namespace {

bool suits_winograd(const Layer& layer) {
  return layer.kernel == 3 && layer.inputs.front().channels % kGroup == 0 &&
         layer.output.channels % kGroup == 0;
}

std::unique_ptr<Operator> make_convolution(const Layer& layer, Workspace& workspace) {
  const bool winograd = suits_winograd(layer) && workspace.precision == Precision::f32;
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
    case Operation::joining:
      return make_joining(layer, workspace);
    case Operation::enlargement:
      return make_enlargement(layer, workspace);
    case Operation::spreading:
      return make_spreading(layer, workspace);
  }
  throw std::logic_error("unknown operation");
}

/// The first layer that writes a tensor, and the last that reads it.
using Lifetime = std::pair<std::size_t, std::size_t>;

std::vector<Lifetime> find_lifetimes(const Architecture& architecture) {
  std::vector<Lifetime> lifetimes(architecture.tensors.size());
  for (std::size_t i = 0; const Layer& layer : architecture.layers) {
    if (layer.output.first == 0) lifetimes[layer.output.tensor].first = i;
    lifetimes[layer.output.tensor].second = i;
    for (const Slice& input : layer.inputs) lifetimes[input.tensor].second = i;
    ++i;
  }
  return lifetimes;
}

struct Place {
  std::ptrdiff_t start;
  std::ptrdiff_t end;
};

/// Gives each tensor the first gap that no tensor still in use covers.
std::vector<Place> place_tensors(const Workspace& workspace,
                                 const std::vector<Lifetime>& lifetimes) {
  std::vector<Place> places;
  for (const Tensor& tensor : workspace.tensors) {
    const std::ptrdiff_t size = (tensor.size() / kGroup + 2) * kGroup;
    const std::size_t born = lifetimes[places.size()].first;
    std::ptrdiff_t start = 0;
    for (std::size_t other = 0; other < places.size(); ++other) {
      const bool in_use = workspace.mode != Mode::inference || lifetimes[other].second >= born;
      if (in_use && start < places[other].end && places[other].start < start + size) {
        start = places[other].end;
        other = -1;  // The new place may overlap any of them.
      }
    }
    places.push_back({start, start + size});
  }
  return places;
}

}  // namespace

Precision fastest_precision(const Architecture& architecture) {
  return cpu_has_bf16() && std::ranges::none_of(architecture.layers, suits_winograd)
             ? Precision::bf16
             : Precision::f32;
}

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
  std::vector<Lifetime> lifetimes = find_lifetimes(architecture);
  Buffer values{};
  Buffer gradients{};
  std::ptrdiff_t used = 0;  ///< of each of those two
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

std::span<const float> Engine::forward(std::span<const float> input, Extent extent, Mode mode) {
  const SingleThreaded single_threaded;
  Workspace& workspace = state_->workspace;
  workspace.mode = mode;
  for (std::size_t i = 0; Tensor& tensor : workspace.tensors) {
    const int level = state_->architecture.tensors[i++].level;
    tensor.extent = {extent.images, extent.rows >> level, extent.cols >> level};
  }
  const int granularity = state_->architecture.granularity();
  if (extent.rows % granularity != 0 || extent.cols % granularity != 0 ||
      std::ssize(input) != workspace.tensors.front().size()) {
    throw std::invalid_argument("the input's size does not suit the network");
  }
  const std::vector<Place> places = place_tensors(workspace, state_->lifetimes);
  state_->used = std::ranges::max(places, {}, &Place::end).end;
  state_->values.resize(state_->used);
  for (std::size_t i = 0; i < places.size(); ++i)
    workspace.tensors[i].values = state_->values.data() + places[i].start;

  std::ranges::copy(input, workspace.tensors.front().values);
  for (const auto& layer : state_->operators) layer->forward();
  const Tensor& output = workspace.tensors.back();
  return {output.values, output.values + output.size()};
}

void Engine::backward(std::span<const float> output_gradient) {
  const SingleThreaded single_threaded;
  Workspace& workspace = state_->workspace;
  if (workspace.precision != Precision::f32 || workspace.mode == Mode::inference ||
      std::ssize(output_gradient) != workspace.tensors.back().size()) {
    throw std::invalid_argument(
        "a backward pass needs f32, a training pass, and a gradient for each output");
  }
  workspace.parameter_gradients.resize(workspace.parameters.size());
  state_->gradients.zero(state_->used);
  for (Tensor& tensor : workspace.tensors) {
    tensor.gradients = state_->gradients.data() + (tensor.values - state_->values.data());
  }
  std::ranges::copy(output_gradient, workspace.tensors.back().gradients);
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
