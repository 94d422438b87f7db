#include "sky/noise.hpp"

#include "math/fft.hpp"
#include "math/noise.hpp"

namespace skysharp {

Image Noise::colour(Index rows, Index cols) const {
  if (white()) return Image::Ones(rows, cols / 2 + 1);
  return math::transfer_function(whitener, rows, cols)
      .abs2()
      .max(kWeakestWhitening * kWeakestWhitening)
      .inverse();
}

Image coloured(const Image& white, const Noise& noise) {
  Image scaled = noise.sigma * white;
  if (noise.white()) return scaled;
  return math::inverse_fft(math::fft(scaled), noise.colour(white.rows(), white.cols()).sqrt());
}

Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise) {
  return coloured(math::white_noise(random, rows, cols), noise);
}

}  // namespace skysharp
