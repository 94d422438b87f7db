#include "skysharp/math/noise.hpp"

#include "skysharp/math/fft.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols) {
  Image noise(rows, cols);
  for (Index i = 0; i < noise.size(); ++i) noise(i) = random.normal();
  return noise;
}

Image draw_noise(Random& random, Index rows, Index cols, const Noise& noise) {
  Image white = noise.sigma * white_noise(random, rows, cols);
  if (noise.white()) return white;
  const Image whitening = transfer_function(noise.whitener, rows, cols).abs2().sqrt();
  return inverse_fft(fft(white), whitening.max(Noise::kWeakestWhitening).inverse());
}

}  // namespace skysharp::math
