#include "skysharp/sim/sky.hpp"

namespace skysharp::sim {

Sky Sky::star(Index size, double row, double col) {
  return {math::frequencies(size, size).point(row, col)};
}

Image Sky::through(const ImageView& psf) const {
  const Index size = spectrum.rows();
  return math::inverse_fft(spectrum * math::transfer_function(psf, size, size));
}

Image Sky::through_target() const {
  return math::inverse_fft(spectrum, math::frequencies(spectrum.rows(), spectrum.rows()).target);
}

}  // namespace skysharp::sim
