#include "sim/planet.hpp"

#include <array>

#include "math/complex_fft.hpp"
#include "math/noise.hpp"
#include "sim/ellipse.hpp"

namespace skysharp::sim {
namespace {

constexpr Index kScreenSize = 256;
constexpr float kResolution = 2.2F;  // lambda / D, in pixels
/// The instants that make up a frame.
constexpr Index kInstants = 8;

/// A random function of one variable that wanders about 1.
class Bands {
 public:
  Bands(Random& random, double contrast) {
    for (Wave& wave : waves_) {
      wave = {random.log_uniform(5, 90), random.uniform(0, 2 * kPi),
              contrast * random.normal() * std::sqrt(2. / static_cast<double>(waves_.size()))};
    }
  }
  double operator()(double position) const {
    double sum = 1;
    for (const Wave& wave : waves_)
      sum += wave.height * std::sin(wave.rate * position + wave.phase);
    return std::max(sum, 0.);
  }

 private:
  struct Wave {
    double rate;
    double phase;
    double height;
  };
  std::array<Wave, 16> waves_{};
};

/// Saturn's C, B and A rings, with the Cassini and Encke divisions. The radius is in the planet's.
double ring_brightness(double radius) {
  constexpr std::array<std::pair<double, double>, 7> kOuterEdges{{{1.239, 0},
                                                                  {1.526, 0.15},
                                                                  {1.951, 0.85},
                                                                  {2.027, 0.08},
                                                                  {2.21, 0.55},
                                                                  {2.225, 0.1},
                                                                  {2.269, 0.5}}};
  for (const auto& [edge, brightness] : kOuterEdges) {
    if (radius < edge) return brightness;
  }
  return 0;
}

Image draw_screen(Random& random, const Image& spectrum) {
  const Image phase =
      math::inverse_fft(math::fft(math::white_noise(random, kScreenSize, kScreenSize)), spectrum);
  return phase / std::sqrt(phase.square().mean());
}

}  // namespace

Image draw_planet(Random& random, Index size) {
  constexpr double kFlattening = 0.9;
  constexpr int kSubpixels = 3;
  const std::complex<double> turn =
      std::polar(5.4 / static_cast<double>(size), random.uniform(-0.6, 0.6));
  const double tilt = random.uniform(0.3, 0.47);
  const Bands clouds(random, 0.08);
  const Bands ringlets(random, 0.06);
  const auto brightness = [&](std::complex<double> place) {
    const double across = place.real();
    const double up = place.imag() / kFlattening;
    const double squared_depth = 1 - across * across - up * up;
    const double radius = std::hypot(across, place.imag() / std::sin(tilt));
    const double ring = ring_brightness(radius);
    if (ring > 0 && (squared_depth <= 0 || up < 0)) return ring * ringlets(radius);
    if (squared_depth <= 0) return 0.;
    const double depth = std::sqrt(squared_depth);
    return (0.35 + 0.65 * depth) * clouds(0.5 * (up * std::cos(tilt) + depth * std::sin(tilt)));
  };
  Image planet = Image::Zero(size, size);
  const Eigen::ArrayXf offset =
      axis(kSubpixels * size, -0.5 * static_cast<double>(size), 1. / kSubpixels);
  for (Index row = 0; row < offset.size(); ++row) {
    for (Index col = 0; col < offset.size(); ++col) {
      planet(row / kSubpixels, col / kSubpixels) +=
          static_cast<float>(brightness(turn * std::complex<double>(offset[col], offset[row])));
    }
  }
  return planet * (975 / planet.maxCoeff());
}

AdaptiveOptics::AdaptiveOptics(Random& random) {
  constexpr float kDiameter = kScreenSize / kResolution;
  const Eigen::ArrayXf squared = (axis(kScreenSize, -kScreenSize / 2.) * (2 / kDiameter)).square();
  const Image radius = (squared.replicate(1, kScreenSize).rowwise() + squared.transpose()).sqrt();
  pupil_ = (radius <= 1 && radius >= 0.33F).cast<float>();
  // Kolmogorov's spectrum, of which the mirror leaves a flat floor up to 8 cycles over the pupil.
  const auto held_frequencies = math::frequencies(kScreenSize, kScreenSize);
  const math::Frequencies& frequencies = *held_frequencies;
  const Image relative = frequencies.squared.sqrt() * (kDiameter / 8);
  residual_spectrum_ = (relative < 1).select(0.7F, relative.max(1.F).pow(-11.F / 6));
  aberration_ = draw_screen(random, frequencies.gaussian(7));
}

std::vector<Image> AdaptiveOptics::expose(Random& random, double strehl, Index frames,
                                          Index size) const {
  // By Marechal's law, the phase has this variance, of which up to a tenth of a square radian is
  // the telescope's own.
  const auto variance = static_cast<float>(-std::log(strehl));
  const float fixed = std::min(variance / 2, 0.1F);
  const math::ComplexFft fft(kScreenSize, kScreenSize);
  const Eigen::ArrayXi around_origin = Eigen::ArrayXi::NullaryExpr(
      size, [&](Index i) { return static_cast<int>((i - size / 2 + kScreenSize) % kScreenSize); });
  std::vector<Image> psfs;
  for (Index frame = 0; frame < frames; ++frame) {
    Image light = Image::Zero(kScreenSize, kScreenSize);
    for (Index instant = 0; instant < kInstants; ++instant) {
      const Image phase = std::sqrt(fixed) * aberration_ +
                          std::sqrt(variance - fixed) * draw_screen(random, residual_spectrum_);
      math::ComplexImage wave(kScreenSize, kScreenSize);
      wave.real() = pupil_ * phase.cos();
      wave.imag() = pupil_ * phase.sin();
      light += fft.forward(wave).abs2();
    }
    const Image psf = light(around_origin, around_origin);
    psfs.emplace_back(psf / psf.sum());
  }
  return psfs;
}

}  // namespace skysharp::sim
