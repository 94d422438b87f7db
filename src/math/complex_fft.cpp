#include "skysharp/math/complex_fft.hpp"

#include "fftw.hpp"

namespace skysharp::math {

/// Transforms the rows of an image, and transposes it. FFTW's own estimated plans for two axes
/// stride across whole images, and are up to 20 times slower when a side is a multiple of 256.
class ComplexFft::Pass {
 public:
  Pass(Index rows, Index cols, int sign) {
    ComplexImage in(kStrip, cols);
    ComplexImage out(cols, kStrip);
    const auto plan = [&](Index count) {
      return plan_transforms({cols, 1, kStrip}, {count, cols, 1}, in.data(), out.data(), sign);
    };
    whole_ = plan(kStrip);
    last_ = plan((rows - 1) % kStrip + 1);
  }

  [[nodiscard]] ComplexImage operator()(const ComplexImage& in, const Loop& loop) const {
    ComplexImage out(in.cols(), in.rows());
    const float scale = 1 / std::sqrt(static_cast<float>(in.cols()));
    loop(divide_up(in.rows(), kStrip), [&](Index strip) {
      const Index top = strip * kStrip;
      const Index count = std::min(kStrip, in.rows() - top);
      Complex* const tile = scratch(kStrip * in.cols());
      fftwf_execute_dft((count == kStrip ? whole_ : last_).get(), raw(&in(top, 0)), raw(tile));
      Lines(*raw(&out(0, top)), out.rows(), 2 * count, Eigen::OuterStride<>(2 * out.cols())) =
          scale * Lines(*raw(tile), out.rows(), 2 * count, Eigen::OuterStride<>(2 * kStrip));
    });
    return out;
  }

 private:
  using Lines = Eigen::Map<Image, 0, Eigen::OuterStride<>>;
  static constexpr Index kStrip = 16;

  FftwPlan whole_;
  FftwPlan last_;
};

void in_turn(Index count, const std::function<void(Index)>& action) {
  for (Index i = 0; i < count; ++i) action(i);
}

ComplexFft::ComplexFft(Index rows, Index cols, Loop loop)
    : passes_(new std::array{Pass(rows, cols, FFTW_FORWARD), Pass(cols, rows, FFTW_FORWARD),
                             Pass(rows, cols, FFTW_BACKWARD), Pass(cols, rows, FFTW_BACKWARD)}),
      loop_(std::move(loop)) {}

ComplexImage ComplexFft::forward(const ComplexImage& image) const {
  return (*passes_)[1]((*passes_)[0](image, loop_), loop_);
}

ComplexImage ComplexFft::inverse(const ComplexImage& spectrum) const {
  return (*passes_)[3]((*passes_)[2](spectrum, loop_), loop_);
}

}  // namespace skysharp::math
