#include "nn/reference.hpp"

#include <cmath>

namespace skysharp::nn {
namespace {

struct Volume {
  Volume(Extent size, int depth)
      : extent(size),
        channels(depth),
        values(static_cast<std::size_t>(size.images) * size.rows * size.cols * depth) {}

  double& at(int n, int y, int x, int c) {
    return values[((n * extent.rows + y) * extent.cols + x) * channels + c];
  }
  /// Zero outside the image.
  double padded(int n, int y, int x, int c) {
    return y >= 0 && y < extent.rows && x >= 0 && x < extent.cols ? at(n, y, x, c) : 0;
  }
  template <class Function>
  void set(Function value, int first = 0, int count = 0) {
    const int area = extent.rows * extent.cols;
    for (int p = 0; p < extent.images * area; ++p) {
      const int n = p / area;
      const int y = p % area / extent.cols;
      const int x = p % extent.cols;
      for (int c = 0; c < (count > 0 ? count : channels); ++c)
        at(n, y, x, first + c) = value(n, y, x, c);
    }
  }

  Extent extent;
  int channels;
  std::vector<double> values;
};

class Reference {
 public:
  Reference(const Architecture& network, const std::vector<double>& parameters, Extent extent,
            Mode mode)
      : parameters_(parameters), mode_(mode) {
    for (const TensorShape& shape : network.tensors) {
      tensors.emplace_back(
          Extent{extent.images, extent.rows >> shape.level, extent.cols >> shape.level},
          shape.channels);
    }
  }

  void run(const Layer& layer, const Layer& previous) {
    Volume& output = tensors[layer.output.tensor];
    Volume& first = tensors[layer.inputs[0].tensor];
    switch (layer.operation) {
      case Operation::convolution:
        return convolve(layer, first, output);
      case Operation::separable:
        return separable(layer, output);
      case Operation::activation:
        return average(activated(layer), output);
      case Operation::pooling:
        return average(first, output);
      case Operation::joining:
        for (int position = 0; const Slice& slice : layer.inputs) {
          Volume& part = tensors[slice.tensor];
          const int side = output.extent.rows / part.extent.rows;
          output.set([&](int n, int y, int x, int c) { return part.at(n, y / side, x / side, c); },
                     position, slice.channels);
          position += slice.channels;
        }
        return;
      case Operation::enlargement:
        return output.set([&](int n, int y, int x, int c) {
          return first.at(n, y / 2, x / 2, c) + tensors[layer.inputs[1].tensor].at(n, y, x, c);
        });
      case Operation::spreading:
        return up_convolve(layer, previous, output);
    }
  }

  std::vector<Volume> tensors;

 private:
  [[nodiscard]] double get(const Block& block, int row, int col) const {
    return block.size() == 0
               ? 0
               : parameters_[block.offset + static_cast<std::size_t>(row) * block.cols + col];
  }
  [[nodiscard]] double finish(const Layer& layer, double sum, int c) const {
    sum += get(layer.bias, 0, c);
    return layer.relu ? std::max(sum, 0.) : sum;
  }

  void convolve(const Layer& layer, Volume& input, Volume& output) const {
    const int k = layer.kernel;
    output.set(
        [&](int n, int y, int x, int c) {
          double sum = 0;
          for (int tap = 0; tap < k * k; ++tap) {
            for (int i = 0; i < input.channels; ++i) {
              sum += input.padded(n, y + tap / k - k / 2, x + tap % k - k / 2, i) *
                     get(layer.weights, tap * input.channels + i, c);
            }
          }
          return finish(layer, sum, c);
        },
        layer.output.first, layer.output.channels);
  }

  void up_convolve(const Layer& layer, const Layer& taps, Volume& output) {
    Volume& small = tensors[taps.inputs[0].tensor];
    Volume enlarged(output.extent, small.channels);
    enlarged.set([&](int n, int y, int x, int c) { return small.at(n, y / 2, x / 2, c); });
    output.set([&](int n, int y, int x, int c) {
      double sum = 0;
      for (int tap = 0; tap < 4; ++tap) {
        for (int i = 0; i < small.channels; ++i) {
          sum += enlarged.padded(n, y + tap / 2, x + tap % 2, i) *
                 get(taps.weights, i, tap * output.channels + c);
        }
      }
      return finish(layer, sum, c);
    });
  }

  static void average(Volume input, Volume& output) {
    const int side = input.extent.rows / output.extent.rows;
    output.set([&](int n, int y, int x, int c) {
      double sum = 0;
      for (int i = 0; i < side * side; ++i)
        sum += input.at(n, side * y + i / side, side * x + i % side, c);
      return sum / (side * side);
    });
  }

  Volume activated(const Layer& layer) {
    Volume joined(tensors[layer.inputs[0].tensor].extent, layer.norm.gain.cols);
    for (int position = 0; const Slice& slice : layer.inputs) {
      joined.set([&](int n, int y, int x,
                     int c) { return tensors[slice.tensor].at(n, y, x, slice.first + c); },
                 position, slice.channels);
      position += slice.channels;
    }
    const double pixels = static_cast<double>(joined.values.size()) / joined.channels;
    std::vector<double> mean(joined.channels);
    std::vector<double> square(joined.channels);
    for (std::size_t i = 0; i < joined.values.size(); ++i) {
      mean[i % mean.size()] += joined.values[i] / pixels;
      square[i % mean.size()] += joined.values[i] * joined.values[i] / pixels;
    }
    const BatchNorm& norm = layer.norm;
    joined.set([&](int n, int y, int x, int c) {
      const bool batch = mode_ == Mode::training;
      const double centre = batch ? mean[c] : get(norm.mean, 0, c);
      const double variance = batch ? square[c] - mean[c] * mean[c] : get(norm.variance, 0, c);
      const double standard = (joined.at(n, y, x, c) - centre) / std::sqrt(variance + 1e-3);
      const double z = standard * get(norm.gain, 0, c) + get(norm.bias, 0, c);
      return norm.swish ? z / (1 + std::exp(-z)) : std::max(z, 0.);
    });
    return joined;
  }

  void separable(const Layer& layer, Volume& output) {
    Volume input = activated(layer);
    Volume filtered = input;
    filtered.set([&](int n, int y, int x, int c) {
      double sum = 0;
      for (int tap = 0; tap < 9; ++tap) {
        sum += input.padded(n, y + tap / 3 - 1, x + tap % 3 - 1, c) * get(layer.filters, tap, c);
      }
      return sum;
    });
    convolve(layer, filtered, output);
  }

  const std::vector<double>& parameters_;
  Mode mode_;
};

}  // namespace

std::vector<double> reference_forward(const Architecture& network,
                                      const std::vector<double>& parameters,
                                      std::span<const float> input, Extent extent, Mode mode) {
  Reference reference(network, parameters, extent, mode);
  reference.tensors.front().values.assign(input.begin(), input.end());
  const Layer* previous = network.layers.data();
  for (const Layer& layer : network.layers) {
    reference.run(layer, *previous);
    previous = &layer;
  }
  return reference.tensors.back().values;
}

}  // namespace skysharp::nn
