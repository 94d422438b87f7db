#pragma once

#include <complex>
#include <memory>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The two passes of a real image's Fourier transform, in pieces that threads and ranks can share
/// out. A piece rounds alike whoever takes it. Nothing is normalised.
class StripFft {
 public:
  using Complex = std::complex<float>;
  /// The rows of a strip.
  static constexpr Index kRows = 16;

  /// The smallest side, no less than `least`, that is whole strips and that FFTW is quick at.
  static Index fast_size(Index least);

  StripFft(Index rows, Index cols);

  /// Transforms the rows of a strip. Frequency k of row r goes to lines[k * stride + r].
  void forward_rows(const float* strip, Complex* lines, Index stride) const;
  /// The reverse, times cols / 2.
  void inverse_rows(const Complex* lines, Index stride, float* strip) const;

  /// These transform one whole line, out of place.
  void forward_line(const Complex* in, Complex* out) const;
  void inverse_line(const Complex* in, Complex* out) const;
  /// Transforms a line, multiplies it by `scale` and by `transfer` or its conjugate, and transforms
  /// it back, all while it is in cache.
  void filter_line(Complex* line, const Complex* transfer, bool conjugate, float scale) const;

 private:
  struct Plans;
  std::shared_ptr<const Plans> plans_;
};

}  // namespace skysharp::math
