#include "nn/operators/normalization.hpp"

#include <algorithm>
#include <cmath>

namespace skysharp::nn {
namespace {

float inverse_deviation(float variance) { return 1 / std::sqrt(variance + BatchNorm::kEpsilon); }

}  // namespace

NormalizingOperator::NormalizingOperator(const Layer& layer, Workspace& workspace)
    : Operator(layer, workspace) {
  for (const Slice& slice : layer.inputs) {
    for (int done = 0; done < slice.channels; done += kGroup) {
      const int count = std::min(kGroup, slice.channels - done);
      groups_.push_back({&workspace.tensors[slice.tensor],
                         slice.first + done,
                         channels_,
                         {.channels = count, .swish = layer.norm.swish}});
      channels_ += count;
    }
  }
}

void NormalizingOperator::measure_batch() {
  std::vector<Sums> sums(groups_.size());
  for (int row = 0; row < input_.all_rows(); ++row) {
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      kernels().sum_moments(groups_[g].values(row), groups_[g].affine.channels, sums[g],
                            input_.extent.cols);
    }
  }
  const auto pixels = static_cast<float>(input_.pixels());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    for (int c = 0; c < kGroup; ++c) {
      const float mean = groups_[g].mean[c] = sums[g].plain[c] / pixels;
      groups_[g].variance[c] = std::max(sums[g].times_x[c] / pixels - mean * mean, 0.F);
    }
  }
}

void NormalizingOperator::normalize() {
  const BatchNorm& norm = layer_.norm;
  if (workspace_.mode == Mode::training) measure_batch();
  for (ChannelGroup& group : groups_) {
    for (int c = 0, at = group.position; c < group.affine.channels; ++c, ++at) {
      if (workspace_.mode != Mode::training) {
        group.mean[c] = parameter(norm.mean)[at];
        group.variance[c] = parameter(norm.variance)[at];
      }
      group.affine.scale[c] = parameter(norm.gain)[at] * inverse_deviation(group.variance[c]);
      group.affine.shift[c] = parameter(norm.bias)[at] - group.mean[c] * group.affine.scale[c];
    }
  }
}

void NormalizingOperator::normalize_backward() {
  const BatchNorm& norm = layer_.norm;
  const auto images = static_cast<float>(input_.extent.images);
  const auto pixels = static_cast<float>(input_.pixels());
  // The input also reaches the output through the batch's mean and variance. That part of its
  // gradient is affine in the input (Ioffe and Szegedy 2015, section 3).
  std::vector<Affine> through_statistics;
  for (ChannelGroup& group : groups_) {
    Affine& path = through_statistics.emplace_back(Affine{.channels = group.affine.channels});
    for (int c = 0, at = group.position; c < group.affine.channels; ++c, ++at) {
      const float inverse = inverse_deviation(group.variance[c]);
      const float d_bias = group.gradient_sums.plain[c];
      const float d_gain = (group.gradient_sums.times_x[c] - group.mean[c] * d_bias) * inverse;
      gradient(norm.bias)[at] += d_bias;
      gradient(norm.gain)[at] += d_gain;
      gradient(norm.mean)[at] += images * (parameter(norm.mean)[at] - group.mean[c]);
      gradient(norm.variance)[at] += images * (parameter(norm.variance)[at] - group.variance[c]);
      path.scale[c] = -group.affine.scale[c] * d_gain * inverse / pixels;
      path.shift[c] = -group.affine.scale[c] * d_bias / pixels - path.scale[c] * group.mean[c];
    }
    group.gradient_sums = {};
  }
  if (workspace_.mode != Mode::training) return;
  for (int row = 0; row < input_.all_rows(); ++row) {
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      kernels().add_affine(groups_[g].values(row), through_statistics[g], groups_[g].gradients(row),
                           input_.extent.cols);
    }
  }
}

}  // namespace skysharp::nn
