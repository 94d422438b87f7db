// Batch norm, ReLU, depthwise and pointwise convolution, fused over rows that stay in cache.

#include <algorithm>
#include <cstring>

#include "normalization.hpp"

namespace skysharp::nn {
namespace {

/// The forward pass takes this many columns and channel groups at a time, to stay in the L1 cache.
constexpr int kStripWidth = 24;
constexpr std::size_t kGroupsAtOnce = 3;

Source from(Source row, int col) { return {row[col], row.stride}; }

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
  [[nodiscard]] RowTriple around(std::size_t group, int centre, std::ptrdiff_t col = 0) const {
    const int in_image = centre % rows_;
    return {(in_image > 0 ? row(group, centre - 1) : zeros_) + col * kGroup,
            row(group, centre) + col * kGroup,
            (in_image + 1 < rows_ ? row(group, centre + 1) : zeros_) + col * kGroup};
  }

 private:
  int rows_;
  std::ptrdiff_t stride_;
  float* zeros_ = nullptr;
};

class Separable final : public NormalizingOperator {
 public:
  Separable(const Layer& layer, Workspace& workspace)
      : NormalizingOperator(layer, workspace), filters_(groups_.size()) {
    pointwise_.zero(std::ptrdiff_t{channels_} * kGroup);
  }

  void load() override {
    for (std::ptrdiff_t c = 0; c < channels_; ++c) {
      std::copy_n(parameter(layer_.weights) + c * kGrowth, kGrowth, pointwise_.data() + c * kGroup);
    }
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      for (std::ptrdiff_t tap = 0; tap < 9; ++tap) {
        std::copy_n(parameter(layer_.filters) + tap * channels_ + groups_[g].position,
                    groups_[g].affine.channels, filters_[g][tap].begin());
      }
    }
  }

  void forward() override {
    normalize();
    for (int col = 0; col < input_.extent.cols; col += kStripWidth) {
      for (std::size_t group = 0; group < groups_.size(); group += kGroupsAtOnce) {
        forward_strip(col, std::min(kStripWidth, input_.extent.cols - col), group,
                      std::min(kGroupsAtOnce, groups_.size() - group));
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

  /// Adds the share of some channel groups to some columns of the output.
  void forward_strip(int col, int width, std::size_t first_group, std::size_t count) {
    const Kernels& run = kernels();
    const std::span groups = std::span(groups_).subspan(first_group, count);
    const int first_channel = groups.front().position;
    const int depth = groups.back().position + groups.back().affine.channels - first_channel;
    // The strip's neighbouring columns are activated too, where there are any.
    const int left = std::max(col - 1, 0);
    const int span = std::min(col + width + 1, input_.extent.cols) - left;
    const RowRing activated(workspace_.scratch[0], count, {1, input_.extent.rows, span});
    constexpr std::ptrdiff_t kStride = kGroupsAtOnce * kGroup;
    workspace_.scratch[1].resize(kStripWidth * kStride);
    workspace_.scratch[2].resize(std::ptrdiff_t{input_.all_rows()} * width * kGroup);
    float* const filtered = workspace_.scratch[1].data();
    const Target sums{workspace_.scratch[2].data(), std::ptrdiff_t{width} * kGroup};

    for (int row = -1; row < input_.all_rows(); ++row) {
      for (std::size_t g = 0; g < count; ++g) {
        const ChannelGroup& group = groups[g];
        if (row + 1 < input_.all_rows()) {
          run.activate(from(group.values(row + 1), left), group.affine,
                       {activated.row(g, row + 1), kGroup}, span);
        }
        if (row < 0) continue;
        run.depthwise(activated.around(g, row, col - left), filters_[first_group + g],
                      group.affine.channels, {filtered + group.position - first_channel, kStride},
                      width, from(group.values(row + 2), col));
      }
      if (row < 0) continue;
      run.multiply({{filtered, kStride},
                    1,
                    {pointwise_.data() + std::ptrdiff_t{first_channel} * kGroup, kGroup},
                    {sums[row], kGroup},
                    width,
                    depth,
                    first_group > 0});
      if (first_group + count < groups_.size()) continue;
      const Target output{output_.value(row, col) + layer_.output.first, output_.channels};
      for (std::ptrdiff_t p = 0; p < width; ++p) {
        std::memcpy(output[p], sums[row] + p * kGroup, kGrowth * sizeof(float));
        __builtin_prefetch(output[p + input_.extent.cols] + kGrowth - 1, 1);
      }
    }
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

  std::vector<Filters> filters_;
  Buffer pointwise_;  ///< input x output, padded to kGroup outputs
};

}  // namespace

std::unique_ptr<Operator> make_separable(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Separable>(layer, workspace);
}

}  // namespace skysharp::nn
