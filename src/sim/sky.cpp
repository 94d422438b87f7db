#include "sim/sky.hpp"

#include "sky/target.hpp"

namespace skysharp::sim {

math::Spectrum within_band(const Image& fine, Index size) {
  const math::Spectrum wide = math::fft(fine);
  math::Spectrum band(size, size / 2 + 1);
  band << wide.topLeftCorner(size / 2, size / 2 + 1), wide.bottomLeftCorner(size / 2, size / 2 + 1);
  return band;
}

Sky Sky::band_limited(math::Spectrum spectrum) {
  Image sharp = math::inverse_fft(spectrum, target_of(spectrum.rows(), spectrum.rows())->transfer);
  return {std::move(spectrum), std::move(sharp)};
}

Sky Sky::star(Index size, double row, double col) {
  Sky sky{math::frequencies(size, size)->point(row, col), Image::Zero(size, size)};
  add_through_target(sky.through_target, 1, {row, col});
  return sky;
}

Image Sky::through(const ImageView& psf) const {
  const Index size = spectrum.rows();
  return math::inverse_fft(spectrum * math::transfer_function(psf, size, size));
}

void Sky::add(float flux, const Sky& other) {
  spectrum += flux * other.spectrum;
  through_target += flux * other.through_target;
}

}  // namespace skysharp::sim
