#pragma once

#include <complex>
#include <memory>
#include <vector>

#include <fftw3.h>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

using Complex = std::complex<float>;
using FftwPlan = std::shared_ptr<fftwf_plan_s>;

inline fftwf_complex* raw(const void* data) {
  return static_cast<fftwf_complex*>(const_cast<void*>(data));
}

/// Out-of-place complex transforms over the axis `along`, one for each step of `across`. Plans are
/// estimated, not measured, so that every rank and every restart rounds alike.
FftwPlan plan_transforms(const fftwf_iodim64& along, const fftwf_iodim64& across, const Complex* in,
                         Complex* out, int sign);

/// Between lines of that length, padded to keep them out of each other's cache sets.
constexpr Index padded_stride(Index length) { return round_up(length, 8) | 8; }

/// Room for that many values on this thread, until its next call.
Complex* scratch(Index count);

/// FFTW vectorises only its complex transforms, so each pair of pixels counts as a complex number.
/// That is up to three times faster than its real transform.
class PixelPairs {
 public:
  /// For rows of `half` pairs.
  explicit PixelPairs(Index half);

  /// Turns the transforms of `count` rows of pairs into those of the pixels. Each frequency is one
  /// line, `stride` after the last, and there is room for half + 1 of them.
  void separate(Complex* lines, Index stride, Index count) const;
  /// The reverse.
  void join(Complex* lines, Index stride, Index count) const;

 private:
  Index half_;
  std::vector<Complex> twiddles_;
};

}  // namespace skysharp::math
