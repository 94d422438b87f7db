#pragma once

#include <vector>

#include "nn/operators/operator.hpp"

namespace skysharp::nn {

/// A layer that begins with batch norm and activation of its concatenated inputs. They are applied
/// a row and a group of channels at a time, so that the result never leaves the cache.
class NormalizingOperator : public Operator {
 public:
  NormalizingOperator(const Layer& layer, Workspace& workspace);

 protected:
  struct ChannelGroup {
    const Tensor* tensor = nullptr;
    int first = 0;     ///< in its tensor
    int position = 0;  ///< in the concatenation
    Affine affine{};
    Group mean{};
    Group variance{};
    Sums gradient_sums{};

    [[nodiscard]] Source values(int row) const {
      return {tensor->value(row) + first, tensor->channels};
    }
    [[nodiscard]] Target gradients(int row) const {
      return {tensor->gradient(row) + first, tensor->channels};
    }
  };

  /// Sets each group's affine map. Call it first in a forward pass.
  void normalize();
  void activate(const ChannelGroup& group, int row, Target result) const {
    kernels().activate(group.values(row), group.affine, result, input_.extent.cols);
  }
  void activate_backward(ChannelGroup& group, int row, Source result_gradient) const {
    kernels().activate_backward(group.values(row), group.affine, result_gradient,
                                group.gradients(row), group.gradient_sums, input_.extent.cols);
  }
  /// Call it last in a backward pass.
  void normalize_backward();

  std::vector<ChannelGroup> groups_;
  int channels_ = 0;

 private:
  void measure_batch();
};

}  // namespace skysharp::nn
