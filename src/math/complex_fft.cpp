#include "math/complex_fft.hpp"

#include <array>

#include "core/vectorised.hpp"
#include "math/fftw.hpp"

namespace skysharp::math {

namespace {

constexpr Index kStrip = 16;

SKYSHARP_VECTORISED void copy_scaled(const float* __restrict tile, float scale, Index rows,
                                     Index width, float* __restrict out, Index stride) {
  for (Index row = 0; row < rows; ++row) {
    for (Index i = 0; i < width; ++i) out[row * stride + i] = scale * tile[row * 2 * kStrip + i];
  }
}

}  // namespace

/// Along the rows, and then along strips of columns that stay in cache. FFTW's own estimated plans
/// for two axes stride across whole images, and are up to 20 times slower when a side is a multiple
/// of 256.
class ComplexFft::Direction {
 public:
  Direction(Index rows, Index cols, int sign) : stride_(padded_stride(cols)) {
    ComplexImage in(std::min(rows, kStrip), cols);
    ComplexImage between(rows, stride_);
    ComplexImage tile(rows, kStrip);
    for (const bool last : {false, true}) {
      const auto count = [last](Index size) {
        return last ? (size - 1) % kStrip + 1 : std::min(size, kStrip);
      };
      along_rows_[last ? 1 : 0] = plan_transforms({cols, 1, 1}, {count(rows), cols, stride_},
                                                  in.data(), between.data(), sign);
      along_cols_[last ? 1 : 0] = plan_transforms({rows, stride_, kStrip}, {count(cols), 1, 1},
                                                  between.data(), tile.data(), sign);
    }
  }

  [[nodiscard]] ComplexImage operator()(const ComplexImage& in, const Loop& loop) const {
    const Index rows = in.rows();
    const Index cols = in.cols();
    ComplexImage between(rows, stride_);
    loop(divide_up(rows, kStrip), [&](Index strip) {
      const Index top = strip * kStrip;
      fftwf_execute_dft(along_rows_[top + kStrip > rows ? 1 : 0].get(), raw(&in(top, 0)),
                        raw(&between(top, 0)));
    });
    ComplexImage out(rows, cols);
    const float scale = 1 / std::sqrt(static_cast<float>(in.size()));
    loop(divide_up(cols, kStrip), [&](Index strip) {
      const Index left = strip * kStrip;
      Complex* const tile = scratch(rows * kStrip);
      fftwf_execute_dft(along_cols_[left + kStrip > cols ? 1 : 0].get(), raw(&between(0, left)),
                        raw(tile));
      copy_scaled(*raw(tile), scale, rows, 2 * std::min(kStrip, cols - left), *raw(&out(0, left)),
                  2 * cols);
    });
    return out;
  }

 private:
  Index stride_;
  std::array<FftwPlan, 2> along_rows_;  ///< for a whole strip, and for the last
  std::array<FftwPlan, 2> along_cols_;
};

void in_turn(Index count, const std::function<void(Index)>& action) {
  for (Index i = 0; i < count; ++i) action(i);
}

ComplexFft::ComplexFft(Index rows, Index cols, Loop loop)
    : forward_(std::make_shared<Direction>(rows, cols, FFTW_FORWARD)),
      inverse_(std::make_shared<Direction>(rows, cols, FFTW_BACKWARD)),
      loop_(std::move(loop)) {}

ComplexImage ComplexFft::forward(const ComplexImage& image) const {
  return (*forward_)(image, loop_);
}

ComplexImage ComplexFft::inverse(const ComplexImage& spectrum) const {
  return (*inverse_)(spectrum, loop_);
}

}  // namespace skysharp::math
