// 3x3 convolutions by Winograd's F(4x4, 3x3) (Lavin and Gray 2016), which needs a quarter of the
// multiplications and which oneDNN lacks on most CPUs. It costs about 1e-5 in relative accuracy.

#include <algorithm>

#include "nn/operators/operator.hpp"

namespace skysharp::nn {
namespace {

constexpr int kTaps = 9;
/// Tiles transformed before they are multiplied: few enough to stay in the L2 cache.
constexpr int kTilesAtOnce = 36;

/// G (x) G, which takes a kernel's 9 taps to its 36 points.
constexpr auto kKernelTransform = [] {
  constexpr std::array<std::array<double, 3>, kTileIn> g{{{1. / 4, 0, 0},
                                                          {-1. / 6, -1. / 6, -1. / 6},
                                                          {-1. / 6, 1. / 6, -1. / 6},
                                                          {1. / 24, 1. / 12, 1. / 6},
                                                          {1. / 24, -1. / 12, 1. / 6},
                                                          {0, 0, 1}}};
  std::array<float, std::size_t{kTilePoints} * kTaps> product{};
  for (int point = 0; point < kTilePoints; ++point) {
    for (int tap = 0; tap < kTaps; ++tap) {
      product[point * kTaps + tap] =
          static_cast<float>(g[point / kTileIn][tap / 3] * g[point % kTileIn][tap % 3]);
    }
  }
  return product;
}();

/// For each of the 36 points an inputs x outputs matrix.
class PointMatrices {
 public:
  void zero(int inputs, int outputs) {
    inputs_ = inputs;
    outputs_ = outputs;
    values_.zero(kTilePoints * point_stride());
  }
  [[nodiscard]] bool empty() const { return inputs_ == 0; }
  [[nodiscard]] Target at(int point) const {
    return {values_.data() + point * point_stride(), outputs_};
  }

  /// Becomes the transform of (tap, input, output) weights.
  void transform(const float* weights, int inputs, int outputs) {
    if (empty()) zero(inputs, outputs);
    for_each_group([&](std::ptrdiff_t weight, float* points) {
      kernels().multiply({{kKernelTransform.data(), kTaps},
                          1,
                          {weights + weight, tap_stride()},
                          {points, point_stride()},
                          kTilePoints,
                          kTaps,
                          false});
    });
  }

  /// Adds the adjoint of `transform` to the weights.
  void add_adjoint_to(float* weights) const {
    for_each_group([&](std::ptrdiff_t weight, const float* points) {
      kernels().multiply({{kKernelTransform.data(), 1},
                          kTaps,
                          {points, point_stride()},
                          {weights + weight, tap_stride()},
                          kTaps,
                          kTilePoints,
                          true});
    });
  }

 private:
  [[nodiscard]] std::ptrdiff_t tap_stride() const { return std::ptrdiff_t{inputs_} * outputs_; }
  /// The extra cache line keeps the points out of each other's cache sets.
  [[nodiscard]] std::ptrdiff_t point_stride() const { return tap_stride() + kGroup; }

  template <class Visitor>
  void for_each_group(Visitor visit) const {
    for (std::ptrdiff_t weight = 0; weight < tap_stride(); weight += kGroup) {
      visit(weight, values_.data() + weight);
    }
  }

  int inputs_ = 0;
  int outputs_ = 0;
  Buffer values_;
};

/// The values or the gradients of a tensor, divided into tiles.
struct Tiling {
  float* data;
  Extent extent;
  int channels;

  [[nodiscard]] int across() const { return (extent.cols + kTileOut - 1) / kTileOut; }
  [[nodiscard]] int down() const { return (extent.rows + kTileOut - 1) / kTileOut; }
  [[nodiscard]] int count() const { return extent.images * down() * across(); }

  [[nodiscard]] Tile tile(int index, int margin) const {
    const int image = index / across() / down();
    const int top = index / across() % down() * kTileOut - margin;
    const int left = index % across() * kTileOut - margin;
    const int side = kTileOut + 2 * margin;
    const std::ptrdiff_t row_stride = std::ptrdiff_t{extent.cols} * channels;
    return {data + (image * extent.rows + top) * row_stride + std::ptrdiff_t{left} * channels,
            row_stride,
            channels,
            std::max(-top, 0),
            std::min(extent.rows - top, side),
            std::max(-left, 0),
            std::min(extent.cols - left, side)};
  }

  /// Calls visit(first, count) for runs of tiles of nearly equal length.
  template <class Visitor>
  void for_each_run(Visitor visit) const {
    const int runs = (count() + kTilesAtOnce - 1) / kTilesAtOnce;
    const int length = (count() + runs - 1) / runs;
    for (int first = 0; first < count(); first += length) {
      visit(first, std::min(length, count() - first));
    }
  }
};

Tiling values_of(const Tensor& tensor) { return {tensor.value(0), tensor.extent, tensor.channels}; }
Tiling gradients_of(const Tensor& tensor) {
  return {tensor.gradient(0), tensor.extent, tensor.channels};
}

/// Room for a tiles x channels matrix at each point.
Target points_in(Buffer& buffer, int tiles, int channels) {
  const std::ptrdiff_t stride = std::ptrdiff_t{tiles} * channels | kGroup;  // An odd line count.
  buffer.resize(kTilePoints * stride);
  return {buffer.data(), stride};
}

Target transform_tiles(void (*transform)(const Tile&, Target), const Tiling& tiling, int margin,
                       int first, int count, Buffer& buffer) {
  const Target points = points_in(buffer, count, tiling.channels);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    transform(tiling.tile(first + static_cast<int>(i), margin),
              {points.data + i * tiling.channels, points.stride});
  }
  return points;
}

class WinogradConvolution final : public Operator {
 public:
  using Operator::Operator;

  void load() override {
    weights_.transform(parameter(layer_.weights), input_.channels, output_.channels);
    adjoint_is_current_ = false;
  }

  void forward() override {
    convolve(values_of(input_), weights_, {parameter(layer_.bias), layer_.relu},
             values_of(output_));
  }

  void backward() override {
    backward_through_epilogue();
    accumulate_weight_gradient();
    if (layer_.inputs.front().tensor == 0) return;
    if (!adjoint_is_current_) transform_adjoint_weights();
    convolve(gradients_of(output_), adjoint_weights_, {.accumulate = true}, gradients_of(input_));
  }

  void flush() override {
    weight_gradient_.add_adjoint_to(gradient(layer_.weights));
    weight_gradient_.zero(input_.channels, output_.channels);
  }

 private:
  void convolve(const Tiling& from, const PointMatrices& weights, const Epilogue& epilogue,
                const Tiling& to) {
    const Kernels& run = kernels();
    from.for_each_run([&](int first, int count) {
      const Target x =
          transform_tiles(run.winograd_input, from, 1, first, count, workspace_.scratch[0]);
      const Target y = points_in(workspace_.scratch[1], count, to.channels);
      for (int point = 0; point < kTilePoints; ++point) {
        run.multiply({{x[point], from.channels},
                      1,
                      readable(weights.at(point)),
                      {y[point], to.channels},
                      count,
                      from.channels,
                      false,
                      to.channels / kGroup});
      }
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        run.winograd_output({y.data + i * to.channels, y.stride}, epilogue,
                            to.tile(first + static_cast<int>(i), 0));
      }
    });
  }

  void accumulate_weight_gradient() {
    if (weight_gradient_.empty()) weight_gradient_.zero(input_.channels, output_.channels);
    const Kernels& run = kernels();
    values_of(input_).for_each_run([&](int first, int count) {
      const Target x = transform_tiles(run.winograd_input, values_of(input_), 1, first, count,
                                       workspace_.scratch[0]);
      const Target dy = transform_tiles(run.winograd_output_adjoint, gradients_of(output_), 0,
                                        first, count, workspace_.scratch[1]);
      for (int point = 0; point < kTilePoints; ++point) {
        run.multiply({{x[point], 1},
                      input_.channels,
                      {dy[point], output_.channels},
                      weight_gradient_.at(point),
                      input_.channels,
                      count,
                      true,
                      output_.channels / kGroup});
      }
    });
  }

  /// A convolution's adjoint is one with the kernel turned round and the channels exchanged.
  void transform_adjoint_weights() {
    const std::ptrdiff_t inputs = input_.channels;
    const std::ptrdiff_t outputs = output_.channels;
    Buffer& turned = workspace_.scratch[0];
    turned.resize(kTaps * inputs * outputs);
    const float* weight = parameter(layer_.weights);
    for (int tap = kTaps - 1; tap >= 0; --tap) {
      for (int input = 0; input < inputs; ++input) {
        for (int output = 0; output < outputs; ++output) {
          turned.data()[(tap * outputs + output) * inputs + input] = *weight++;
        }
      }
    }
    adjoint_weights_.transform(turned.data(), output_.channels, input_.channels);
    adjoint_is_current_ = true;
  }

  PointMatrices weights_;
  PointMatrices adjoint_weights_;
  PointMatrices weight_gradient_;
  bool adjoint_is_current_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_winograd_convolution(const Layer& layer, Workspace& workspace) {
  return std::make_unique<WinogradConvolution>(layer, workspace);
}

}  // namespace skysharp::nn
