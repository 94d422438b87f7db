#include "sim/sky.hpp"

#include "sky/target.hpp"

namespace skysharp::sim {

Sky Sky::within_band(const Image& fine, Index size) {
  const math::Spectrum wide = math::fft(fine);
  Sky sky{math::Spectrum(size, size / 2 + 1)};
  sky.spectrum << wide.topLeftCorner(size / 2, size / 2 + 1),
      wide.bottomLeftCorner(size / 2, size / 2 + 1);
  return sky;
}

Sky Sky::star(Index size, double row, double col) {
  return {math::frequencies(size, size)->point(row, col)};
}

Image Sky::through(const ImageView& psf) const {
  const Index size = spectrum.rows();
  return math::inverse_fft(spectrum * math::transfer_function(psf, size, size));
}

Image Sky::through_target() const {
  return math::inverse_fft(spectrum, *target_transfer(spectrum.rows(), spectrum.rows()));
}

}  // namespace skysharp::sim
