// Restores a stamp that is held in memory: a Gaussian galaxy under a Gaussian PSF.

#include <cstdio>
#include <random>

#include <skysharp/pipeline/stamp_restorer.hpp>

using skysharp::Image;

/// Of unit sum, with its centre at [size / 2, size / 2].
Image gaussian(int size, float sigma) {
  const int centre = size / 2;
  const Eigen::ArrayXf profile = (-(skysharp::axis(size, -centre) / sigma).square() / 2).exp();
  return skysharp::outer(profile, profile) / (profile.sum() * profile.sum());
}

int main() try {
  const Image psf = gaussian(25, 2);
  Image stamp = 2000 * gaussian(48, std::hypot(1.5F, 2.F));
  std::mt19937 random(1);
  for (float& pixel : stamp.reshaped()) pixel += std::normal_distribution<float>()(random);

  // Make one for each thread, and keep it for all of that thread's stamps.
  skysharp::pipeline::StampRestorer restore({.model = MODELS "/sharpnet.h5"});
  const auto result = restore(stamp, psf);
  std::printf("flux %.0f, size %.2f pixels, flags %u; the peak rose from %.0f to %.0f\n",
              result.flux, result.size, result.flags, stamp.maxCoeff(), result.pixels.maxCoeff());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
