// The layers that halve or double a tensor's width and height.

#include "nn/operators/normalization.hpp"

namespace skysharp::nn {
namespace {

/// Every second pixel of a row, from `first`.
template <class Value>
Strided<Value> alternate(Value* row, std::ptrdiff_t channels, int first) {
  return {row + first * channels, 2 * channels};
}

/// fine = base + scale x the coarse row with each pixel repeated.
void add_enlarged_row(const float* base, const float* coarse, float scale, const Tensor& shape,
                      float* fine) {
  for (const int parity : {0, 1}) {
    kernels().scaled_sum(alternate(base, shape.channels, parity), {coarse, shape.channels}, scale,
                         shape.channels, alternate(fine, shape.channels, parity),
                         shape.extent.cols);
  }
}

class Pooling final : public Operator {
 public:
  using Operator::Operator;

  void forward() override {
    for (int row = 0; row < output_.all_rows(); ++row) {
      const int channels = input_.channels;
      const float* const upper = input_.value(2 * row);
      const float* const lower = input_.value(2 * row + 1);
      kernels().sum_of_four({alternate(upper, channels, 0), alternate(upper, channels, 1),
                             alternate(lower, channels, 0), alternate(lower, channels, 1)},
                            0.25F, {}, channels, {output_.value(row), channels},
                            output_.extent.cols);
    }
  }

  void backward() override {
    for (int row = 0; row < input_.all_rows(); ++row) {
      add_enlarged_row(input_.gradient(row), output_.gradient(row / 2), 0.25F, output_,
                       input_.gradient(row));
    }
  }
};

class Activation final : public NormalizingOperator {
 public:
  using NormalizingOperator::NormalizingOperator;

  void forward() override {
    normalize();
    for (int row = 0; row < output_.all_rows(); ++row) {
      for (const ChannelGroup& group : groups_) {
        const Target result{output_.value(row) + group.position, channels_};
        if (pooled()) {
          kernels().activate_and_pool(group.values(2 * row), group.values(2 * row + 1),
                                      group.affine, result, output_.extent.cols);
        } else {
          activate(group, row, result);
        }
      }
    }
  }

  void backward() override {
    workspace_.scratch[0].resize(std::ptrdiff_t{input_.extent.cols} * channels_);
    float* const enlarged = workspace_.scratch[0].data();
    for (int row = 0; row < input_.all_rows(); ++row) {
      if (pooled() && row % 2 == 0) {
        std::fill_n(enlarged, input_.extent.cols * channels_, 0.F);
        add_enlarged_row(enlarged, output_.gradient(row / 2), 0.25F, output_, enlarged);
      }
      const float* const result_gradient = pooled() ? enlarged : output_.gradient(row);
      for (ChannelGroup& group : groups_) {
        activate_backward(group, row, {result_gradient + group.position, channels_});
      }
    }
    normalize_backward();
  }

 private:
  [[nodiscard]] bool pooled() const { return output_.extent.rows < input_.extent.rows; }
};

class Joining final : public Operator {
 public:
  using Operator::Operator;

  void forward() override {
    for_each_pixel([&](const Tensor& part, std::ptrdiff_t from, std::ptrdiff_t to) {
      std::copy_n(part.values + from, part.channels, output_.values + to);
    });
  }

  void backward() override {
    for_each_pixel([&](const Tensor& part, std::ptrdiff_t from, std::ptrdiff_t to) {
      kernels().add(output_.gradients + to, part.gradients + from, part.channels);
    });
  }

 private:
  template <class Visitor>
  void for_each_pixel(Visitor visit) const {
    for (int position = 0; const Slice& slice : layer_.inputs) {
      const Tensor& part = workspace_.tensors[slice.tensor];
      const int coarser = part.extent.rows < output_.extent.rows ? 1 : 0;
      for (int row = 0; row < output_.all_rows(); ++row) {
        for (int col = 0; col < output_.extent.cols; ++col) {
          visit(part, part.offset(row >> coarser, col >> coarser),
                output_.offset(row, col) + position);
        }
      }
      position += part.channels;
    }
  }
};

class Enlargement final : public Operator {
 public:
  using Operator::Operator;

  void forward() override {
    for (int row = 0; row < output_.all_rows(); ++row) {
      add_enlarged_row(skip_.value(row), input_.value(row / 2), 1, input_, output_.value(row));
    }
  }

  void backward() override {
    kernels().add(output_.gradient(0), skip_.gradient(0), output_.size());
    const int channels = input_.channels;
    for (int row = 0; row < output_.all_rows(); ++row) {
      const Target coarse{input_.gradient(row / 2), channels};
      for (const int parity : {0, 1}) {
        kernels().scaled_sum(readable(coarse),
                             readable(alternate(output_.gradient(row), channels, parity)), 1,
                             channels, coarse, input_.extent.cols);
      }
    }
  }

 private:
  Tensor& skip_ = workspace_.tensors[layer_.inputs[1].tensor];
};

/// Output pixel (y, x) sums tap (i, j) of input pixel ((y + i) / 2, (x + j) / 2) over the four
/// taps, where that pixel exists.
class Spreading final : public Operator {
 public:
  using Operator::Operator;

  void forward() override {
    Buffer& zeros = workspace_.scratch[0];
    zeros.zero(output_.channels);
    for_each_run([&](const Run& run) {
      std::array<Source, 4> taps{};
      for (int tap = 0; tap < 4; ++tap) {
        taps[tap] = run.taps[tap] < 0 ? Source{zeros.data(), 0}
                                      : Source{input_.value(0) + run.taps[tap], input_.channels};
      }
      kernels().sum_of_four(taps, 1, {parameter(layer_.bias), layer_.relu}, output_.channels,
                            alternate(output_.value(0) + run.output, output_.channels, 0),
                            run.pixels);
    });
  }

  void backward() override {
    backward_through_epilogue();
    for_each_run([&](const Run& run) {
      const Target result = alternate(output_.gradient(0) + run.output, output_.channels, 0);
      for (const std::ptrdiff_t offset : run.taps) {
        if (offset < 0) continue;
        const Target tap{input_.gradient(0) + offset, input_.channels};
        kernels().scaled_sum(readable(tap), readable(result), 1, output_.channels, tap, run.pixels);
      }
    });
  }

 private:
  /// Alternate pixels of an output row, as offsets into the two tensors.
  struct Run {
    std::ptrdiff_t output;
    std::array<std::ptrdiff_t, 4> taps;  ///< negative outside the image
    int pixels;
  };

  template <class Visitor>
  void for_each_run(Visitor visit) const {
    const Extent fine = output_.extent;
    for (int row = 0; row < output_.all_rows(); ++row) {
      const auto visit_from = [&](int col, int pixels) {
        Run run{output_.offset(row, col), {}, pixels};
        for (int tap = 0; tap < 4; ++tap) {
          const int i = tap / 2;
          const int j = tap % 2;
          const bool exists = row % fine.rows + i < fine.rows && col + j < fine.cols;
          run.taps[tap] = exists ? input_.offset((row + i) / 2, (col + j) / 2) +
                                       std::ptrdiff_t{tap} * output_.channels
                                 : -1;
        }
        visit(run);
      };
      visit_from(0, fine.cols / 2);
      visit_from(1, fine.cols / 2 - 1);
      visit_from(fine.cols - 1, 1);
    }
  }
};

}  // namespace

std::unique_ptr<Operator> make_pooling(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Pooling>(layer, workspace);
}
std::unique_ptr<Operator> make_activation(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Activation>(layer, workspace);
}
std::unique_ptr<Operator> make_joining(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Joining>(layer, workspace);
}
std::unique_ptr<Operator> make_enlargement(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Enlargement>(layer, workspace);
}
std::unique_ptr<Operator> make_spreading(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Spreading>(layer, workspace);
}

}  // namespace skysharp::nn
