// The layers that halve or double a tensor's width and height.

#include "normalization.hpp"

namespace skysharp::nn {
namespace {

/// Every second pixel of a row, from `first`.
template <class Value>
Strided<Value> alternate(Value* row, std::ptrdiff_t channels, int first) {
  return {row + first * channels, 2 * channels};
}

void pool_rows(const float* upper, const float* lower, std::ptrdiff_t stride, const Tensor& pooled,
               int row) {
  kernels().sum_of_four({alternate(upper, stride, 0), alternate(upper, stride, 1),
                         alternate(lower, stride, 0), alternate(lower, stride, 1)},
                        0.25F, {}, pooled.channels, {pooled.value(row), pooled.channels},
                        pooled.extent.cols);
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
      pool_rows(input_.value(2 * row), input_.value(2 * row + 1), input_.channels, output_, row);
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
    const std::array<Target, 2> lines{line(0), line(1)};
    // Whole groups overrun nothing, so they can go straight to the output.
    const bool direct = !pooled() && std::ssize(groups_) * kGroup == channels_;
    for (int row = 0; row < input_.all_rows(); ++row) {
      const Target result = direct ? Target{output_.value(row), channels_} : lines[row % 2];
      for (const ChannelGroup& group : groups_) {
        activate(group, row, {result.data + group.position, result.stride});
      }
      if (pooled()) {
        if (row % 2 == 1) pool_rows(lines[0].data, lines[1].data, result.stride, output_, row / 2);
      } else if (!direct) {
        for (int col = 0; col < input_.extent.cols; ++col) {
          std::copy_n(result[col], channels_, output_.value(row, col));
        }
      }
    }
  }

  void backward() override {
    float* const enlarged = line(0).data;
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
  /// A row whose pixels leave room for their last group to overrun.
  Target line(int index) {
    const std::ptrdiff_t stride = channels_ + kGroup;
    workspace_.scratch[index].resize(input_.extent.cols * stride);
    return {workspace_.scratch[index].data(), stride};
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
std::unique_ptr<Operator> make_enlargement(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Enlargement>(layer, workspace);
}
std::unique_ptr<Operator> make_spreading(const Layer& layer, Workspace& workspace) {
  return std::make_unique<Spreading>(layer, workspace);
}

}  // namespace skysharp::nn
