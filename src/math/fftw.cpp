#include "math/fftw.hpp"

#include <mutex>
#include <numbers>

#include "core/vectorised.hpp"

namespace skysharp::math {
namespace {

/// Of FFTW's calls, only those that execute a plan are thread-safe.
std::mutex planner;

/// With t = -i exp(-2 pi i k / cols) / 2, turns lines k and cols / 2 - k of the transform of pixel
/// pairs into those of the pixels; with t's conjugate, the reverse.
SKYSHARP_VECTORISED void untangle(float* lines, Index stride, Index length, const Complex* twiddles,
                                  Index half, float sign) {
  for (Index k = 0; 2 * k <= half; ++k) {
    float* const a = lines + 2 * k * stride;
    float* const b = lines + 2 * (half - k) * stride;
    const float t_real = twiddles[k].real();
    const float t_imag = sign * twiddles[k].imag();
#pragma omp simd
    for (Index i = 0; i < length; ++i) {
      const float even_real = 0.5F * (a[2 * i] + b[2 * i]);
      const float even_imag = 0.5F * (a[2 * i + 1] - b[2 * i + 1]);
      const float odd_real = a[2 * i] - b[2 * i];
      const float odd_imag = a[2 * i + 1] + b[2 * i + 1];
      const float turned_real = t_real * odd_real - t_imag * odd_imag;
      const float turned_imag = t_real * odd_imag + t_imag * odd_real;
      a[2 * i] = even_real + turned_real;
      a[2 * i + 1] = even_imag + turned_imag;
      b[2 * i] = even_real - turned_real;
      b[2 * i + 1] = turned_imag - even_imag;
    }
  }
}

}  // namespace

FftwPlan plan_transforms(const fftwf_iodim64& along, const fftwf_iodim64& across, const Complex* in,
                         Complex* out, int sign) {
  const std::lock_guard lock(planner);
  return {fftwf_plan_guru64_dft(1, &along, 1, &across, raw(in), raw(out), sign, FFTW_ESTIMATE),
          [](fftwf_plan plan) {
            const std::lock_guard destroying(planner);
            fftwf_destroy_plan(plan);
          }};
}

Complex* scratch(Index count) {
  thread_local Eigen::ArrayXcf values;
  if (values.size() < count) values.resize(count);
  return values.data();
}

PixelPairs::PixelPairs(Index half) : half_(half) {
  for (Index k = 0; 2 * k <= half; ++k) {
    twiddles_.emplace_back(std::polar(
        0.5, -std::numbers::pi * (0.5 + static_cast<double>(k) / static_cast<double>(half))));
  }
}

void PixelPairs::separate(Complex* lines, Index stride, Index count) const {
  std::copy_n(lines, count, lines + half_ * stride);
  untangle(*raw(lines), stride, count, twiddles_.data(), half_, 1);
}

void PixelPairs::join(Complex* lines, Index stride, Index count) const {
  for (Index i = 0; i < count; ++i) {
    lines[i].imag(0);
    lines[half_ * stride + i].imag(0);
  }
  untangle(*raw(lines), stride, count, twiddles_.data(), half_, -1);
}

}  // namespace skysharp::math
