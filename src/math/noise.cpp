#include "skysharp/math/noise.hpp"

#include "skysharp/math/fft.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols) {
  Image noise(rows, cols);
  for (Index i = 0; i < noise.size(); ++i) noise(i) = random.normal();
  return noise;
}

Image coloured(const Image& white, const Noise& noise) {
  Image scaled = noise.sigma * white;
  if (noise.white()) return scaled;
  const Image whitening =
      transfer_function(noise.whitener, white.rows(), white.cols()).abs2().sqrt();
  return inverse_fft(fft(scaled), whitening.max(Noise::kWeakestWhitening).inverse());
}

Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise) {
  return coloured(white_noise(random, rows, cols), noise);
}

}  // namespace skysharp::math
