#include "sky/noise.hpp"

#include "math/fft.hpp"
#include "math/noise.hpp"

namespace skysharp {

Image coloured(const Image& white, const Noise& noise) {
  Image scaled = noise.sigma * white;
  if (noise.white()) return scaled;
  const Image whitening =
      math::transfer_function(noise.whitener, white.rows(), white.cols()).abs2().sqrt();
  return math::inverse_fft(math::fft(scaled), whitening.max(Noise::kWeakestWhitening).inverse());
}

Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise) {
  return coloured(math::white_noise(random, rows, cols), noise);
}

}  // namespace skysharp
