// Batch norm, activation, depthwise and pointwise convolution, fused over rows that stay in cache.

#include <algorithm>
#include <cmath>
#include <limits>

#include "nn/operators/normalization.hpp"

namespace skysharp::nn {
namespace {

/// The depthwise results of a strip take about this much, so that they stay in the L1 cache.
constexpr int kStripBytes = 32 << 10;
constexpr int kStripGranularity = 12;
constexpr float kLeastScale = 1e-20F;
constexpr float kUnbounded = std::numeric_limits<float>::max();

/// The three most recent rows of each channel group, with the zeros that pad an image.
class RowRing {
 public:
  RowRing(Buffer& buffer, std::size_t groups, Extent extent)
      : rows_(extent.rows), stride_(std::ptrdiff_t{extent.cols + 1} * kGroup) {
    // One pixel of zeros serves two rows, and the row in front of the ring stays zero.
    const auto lines = static_cast<std::ptrdiff_t>(1 + 3 * groups);
    buffer.zero(kGroup + lines * stride_);
    zeros_ = buffer.data() + kGroup;
  }

  [[nodiscard]] float* row(std::size_t group, int row) const {
    return zeros_ + static_cast<std::ptrdiff_t>(1 + 3 * group + row % 3) * stride_;
  }
  [[nodiscard]] RowTriple around(std::size_t group, int centre) const {
    const int in_image = centre % rows_;
    return {in_image > 0 ? row(group, centre - 1) : zeros_, row(group, centre),
            in_image + 1 < rows_ ? row(group, centre + 1) : zeros_};
  }

 private:
  int rows_;
  std::ptrdiff_t stride_;
  float* zeros_ = nullptr;
};

class Separable final : public NormalizingOperator {
 public:
  Separable(const Layer& layer, Workspace& workspace)
      : NormalizingOperator(layer, workspace),
        forward_(workspace.precision == Precision::bf16 && cpu_has_bf16()
                     ? kernels().separable_bf16
                     : kernels().separable_f32),
        filters_(groups_.size()),
        stencils_(groups_.size()) {
    pointwise_.zero(std::ptrdiff_t{channels_} * kGroup);
  }

  void load() override {
    pack_pointwise();
    stencils_are_current_ = false;
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      for (std::ptrdiff_t tap = 0; tap < 9; ++tap) {
        std::copy_n(parameter(layer_.filters) + tap * channels_ + groups_[g].position,
                    groups_[g].affine.channels, filters_[g][tap].begin());
      }
    }
  }

  void forward() override {
    if (!stencils_are_current_ || workspace_.mode != Mode::inference) {
      normalize();
      for (std::size_t g = 0; g < groups_.size(); ++g) make_stencil(g);
    }
    stencils_are_current_ = workspace_.mode == Mode::inference;

    const auto [images, rows, cols] = input_.extent;
    const auto pixel_bytes = static_cast<int>(groups_.size() * 2 * sizeof(Group)) / forward_.packed;
    const int width =
        std::max(kStripBytes / pixel_bytes / kStripGranularity, 1) * kStripGranularity;
    for (int top = 0; top < images * rows; top += rows) {
      for (int row = 0; row < rows; row += 2) {
        for (int col = 0; col < cols; col += width) {
          forward_strip(top, row, col,
                        {std::min(width, cols - col), col == 0, col + width >= cols});
        }
      }
    }
  }

  /// Recomputes the activations, which is quicker than fetching stored ones from memory.
  void backward() override {
    const int cols = input_.extent.cols;
    const Kernels& run = kernels();
    const RowRing activated(workspace_.scratch[0], groups_.size(), input_.extent);
    const RowRing filtered_gradient(workspace_.scratch[1], groups_.size(), input_.extent);
    workspace_.scratch[2].resize(std::ptrdiff_t{cols} * kGroup);
    float* const line = workspace_.scratch[2].data();
    std::vector<Adjoint> adjoints = make_adjoints();

    const auto advance_to = [&](int row) {
      for (std::size_t g = 0; g < groups_.size() && row < input_.all_rows(); ++g) {
        activate(groups_[g], row, {activated.row(g, row), kGroup});
        run.multiply({output_gradient(row),
                      1,
                      {adjoints[g].pointwise[0].data(), kGroup},
                      {filtered_gradient.row(g, row), kGroup},
                      cols,
                      kGrowth,
                      false});
      }
    };
    advance_to(0);
    for (int row = 0; row < input_.all_rows(); ++row) {
      advance_to(row + 1);
      for (std::size_t g = 0; g < groups_.size(); ++g) {
        const int channels = groups_[g].affine.channels;
        Adjoint& adjoint = adjoints[g];
        run.depthwise(activated.around(g, row), filters_[g], channels, {line, kGroup}, cols,
                      groups_[g].values(row + 2));

        run.multiply({{output_gradient(row).data, 1},
                      output_.channels,
                      {line, kGroup},
                      {adjoint.pointwise_gradient[0].data(), kGroup},
                      kGrowth,
                      cols,
                      true});

        run.depthwise_filter_gradient(activated.around(g, row), filtered_gradient.row(g, row),
                                      channels, adjoint.filter_gradient, cols);
        run.depthwise(filtered_gradient.around(g, row), adjoint.filters, channels, {line, kGroup},
                      cols, readable(groups_[g].gradients(row + 1)));
        activate_backward(groups_[g], row, {line, kGroup});
      }
    }
    normalize_backward();
    add_parameter_gradients(adjoints);
  }

 private:
  /// One group's weights as the backward pass reads them, and the gradients that it sums.
  struct Adjoint {
    Filters filters{};
    Filters filter_gradient{};
    std::array<Group, kGroup> pointwise{};  ///< output x input
    std::array<Group, kGroup> pointwise_gradient{};
  };

  [[nodiscard]] Source output_gradient(int row) const {
    return {output_.gradient(row) + layer_.output.first, output_.channels};
  }

  void pack_pointwise() {
    const int packed = forward_.packed;
    std::vector<float> words(static_cast<std::size_t>(channels_) * kGroup);
    for (int c = 0; c < channels_; ++c) {
      for (int output = 0; output < kGrowth; ++output) {
        words[(c / packed * kGroup + output) * packed + c % packed] =
            parameter(layer_.weights)[c * kGrowth + output];
      }
    }
    if (packed == 1) {
      std::ranges::copy(words, pointwise_.data());
    } else {
      kernels().narrow(words.data(), reinterpret_cast<std::uint16_t*>(pointwise_.data()),
                       std::ssize(words));
    }
  }

  /// ReLU(scale x + shift) is scale (x - threshold) with x clamped at the threshold, so batch norm
  /// folds into the filters. Swish is applied beforehand instead.
  void make_stencil(std::size_t g) {
    const Affine& affine = groups_[g].affine;
    Stencil& stencil = stencils_[g] = {.channels = affine.channels};
    for (int c = 0; c < affine.channels; ++c) {
      const float shift = affine.swish ? 0 : affine.shift[c];
      float scale = affine.swish ? 1 : affine.scale[c];
      if (std::abs(scale) < kLeastScale) scale = kLeastScale;
      const float threshold = stencil.padding[c] = -shift / scale;
      stencil.low[c] = scale > 0 && !affine.swish ? threshold : -kUnbounded;
      stencil.high[c] = scale > 0 ? kUnbounded : threshold;
      stencil.bounded_above = stencil.bounded_above || scale < 0;
      for (int col = 0; col < 3; ++col) {
        const float upper = filters_[g][col][c];
        const float middle = filters_[g][3 + col][c];
        const float lower = filters_[g][6 + col][c];
        stencil.bias[c] += shift * (upper + middle + lower);
        stencil.filters[col][c] = scale * upper;
        stencil.filters[3 + col][c] = scale * (upper + middle + lower) / 2;
        stencil.filters[6 + col][c] = scale * (upper - middle + lower) / 2;
        stencil.filters[9 + col][c] = scale * lower;
      }
    }
  }

  /// The input of a strip from `col` on, in one row of the image that starts at row `top`.
  Source strip_input(std::size_t g, int top, int row, int col, const Strip& strip) {
    if (row < 0 || row >= input_.extent.rows) return {stencils_[g].padding.data(), 0};
    const Source values = groups_[g].values(top + row);
    if (!groups_[g].affine.swish) return {values[col], values.stride};
    const std::ptrdiff_t length = std::ptrdiff_t{input_.extent.cols} * kGroup;
    workspace_.scratch[1].resize(4 * length);
    const Target line{workspace_.scratch[1].data() + row % 4 * length, kGroup};
    const int first = strip.at_left ? col : col - 1;
    kernels().activate({values[first], values.stride}, groups_[g].affine, {line[first], kGroup},
                       col + strip.pixels + (strip.at_right ? 0 : 1) - first);
    return {line[col], kGroup};
  }

  void forward_strip(int top, int row, int col, const Strip& strip) {
    // The extra line keeps the groups out of each other's cache sets.
    const std::ptrdiff_t stride = ((strip.pixels + 4) * 2 / forward_.packed + 1) * kGroup;
    workspace_.scratch[0].resize((std::ssize(groups_) + 1) * stride);
    const Target filtered{workspace_.scratch[0].data(), stride};
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      std::array<Source, 4> rows{};
      for (int i = 0; i < 4; ++i) rows[i] = strip_input(g, top, row + i - 1, col, strip);
      forward_.clamped_depthwise(rows, stencils_[g], strip,
                                 filtered[static_cast<std::ptrdiff_t>(g)]);
    }
    const auto output = [&](int at) -> Target {
      if (at == input_.extent.rows) return {filtered[std::ssize(groups_)], 0};
      return {output_.value(top + at, col) + layer_.output.first, output_.channels};
    };
    forward_.pointwise({readable(filtered),
                        stencils_,
                        pointwise_.data(),
                        {output(row), output(row + 1)},
                        strip.pixels});
  }

  [[nodiscard]] std::vector<Adjoint> make_adjoints() const {
    std::vector<Adjoint> adjoints(groups_.size());
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      std::ranges::reverse_copy(filters_[g], adjoints[g].filters.begin());
      for (int c = 0; c < groups_[g].affine.channels; ++c) {
        for (int output = 0; output < kGrowth; ++output) {
          adjoints[g].pointwise[output][c] =
              parameter(layer_.weights)[(groups_[g].position + c) * kGrowth + output];
        }
      }
    }
    return adjoints;
  }

  void add_parameter_gradients(const std::vector<Adjoint>& adjoints) const {
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      for (int c = 0, at = groups_[g].position; c < groups_[g].affine.channels; ++c, ++at) {
        for (int output = 0; output < kGrowth; ++output) {
          gradient(layer_.weights)[at * kGrowth + output] +=
              adjoints[g].pointwise_gradient[output][c];
        }
        for (int tap = 0; tap < 9; ++tap) {
          gradient(layer_.filters)[tap * channels_ + at] += adjoints[g].filter_gradient[tap][c];
        }
      }
    }
  }

  SeparableKernels forward_;
  std::vector<Filters> filters_;
  std::vector<Stencil> stencils_;
  bool stencils_are_current_ = false;
  Buffer pointwise_;
};

}  // namespace

std::unique_ptr<Operator> make_separable(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Separable>(layer, workspace);
}

}  // namespace skysharp::nn
