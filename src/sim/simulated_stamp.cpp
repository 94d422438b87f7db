#include "sim/simulated_stamp.hpp"

#include <cmath>

#include "math/noise.hpp"
#include "sim/psf.hpp"
#include "sim/sky.hpp"

namespace skysharp::sim {
namespace {

/// Draws on a grid with a margin around the stamp, so that no light wraps into it.
class Stage {
 public:
  Stage(Random& random, Index size)
      : random_(random),
        size_(size),
        grid_(round_up(size + kPsfSize / 2 + 1, 8)),
        stamp_(Box::around(grid_ / 2, grid_ / 2, size, size)) {}

  /// A source within `scatter` pixels of the centre on each axis.
  [[nodiscard]] Sky placed(double scatter, const GalaxySource& draw) const {
    const Index centre = grid_ / 2;
    const double row = static_cast<double>(centre) + random_.uniform(-scatter, scatter);
    const double col = static_cast<double>(centre) + random_.uniform(-scatter, scatter);
    return draw(random_, grid_, row, col);
  }

  /// A star if `radius` is 0.
  [[nodiscard]] Sky source(double scatter, double radius, bool regular = false) const {
    return placed(scatter, [&](Random& random, Index size, double row, double col) {
      return radius == 0 ? Sky::star(size, row, col)
                         : Sky::galaxy(random, size, row, col, radius, regular);
    });
  }

  /// Larger galaxies get larger windows.
  [[nodiscard]] double radius() const {
    return draw_radius(random_, std::min(static_cast<double>(size_), 64.) / 11);
  }

  [[nodiscard]] SimulatedStamp observe(const Sky& sky, const Image& psf, double snr,
                                       Image whitener) const {
    const Image blurred = cut(sky.through(psf), stamp_);
    const float flux = static_cast<float>(snr) / std::max(blurred.matrix().norm(), 1e-4F);
    Image noise = whitener.size() == 0 ? math::white_noise(random_, size_, size_)
                                       : draw_noise(random_, grid_, grid_, {1, whitener});
    if (whitener.size() > 0) {
      const float sigma = std::sqrt(noise.square().mean());
      noise = cut(noise, stamp_) / sigma;
      whitener *= sigma;
    }
    return {{flux * blurred + noise, psf, {1, std::move(whitener)}},
            flux * cut(sky.through_target(), stamp_)};
  }

 private:
  Random& random_;
  Index size_;
  Index grid_;
  Box stamp_;
};

Sky varied_sky(Random& random, const Stage& stage, double size) {
  const double kind = random.uniform();
  const double scatter = random.chance(0.7) ? size / 12 : size * random.uniform(0.15, 0.5);
  if (kind < 0.06) return stage.source(scatter, 0);
  if (kind < 0.10) return stage.source(scatter, random.log_uniform(0.3, 1.5));
  if (kind < 0.14) return stage.source(size / 2, size * random.uniform(0.15, 0.4));
  Sky sky = stage.source(scatter, stage.radius());
  if (kind < 0.82) return sky;

  const bool merger = kind < 0.89;
  const bool nucleus = kind > 0.98;
  for (int others = merger || nucleus ? 1 : random.integer(1, 5); others > 0; --others) {
    const double radius = nucleus || (!merger && random.chance(0.3)) ? 0 : 0.6 * stage.radius();
    const auto flux = static_cast<float>(random.log_uniform(0.02, 1));
    sky.spectrum +=
        flux * stage.source(nucleus ? 1 : size * (merger ? 0.17 : 0.55), radius).spectrum;
  }
  return sky;
}

/// Noise that resampling has smoothed, as a second-order autoregression on each axis.
Image draw_whitener(Random& random) {
  const double strength = random.uniform(0.1, 0.9);
  const auto line = [&] {
    const auto first = static_cast<float>(strength * random.uniform(0.7, 1.1));
    return Eigen::Array3f(1, -first, 0.4F * first * first);
  };
  const Eigen::ArrayXf down = line();
  return outer(down, line());
}

/// Dead pixels, a dead column, or a stamp that is smaller than its window.
void lose_pixels(Random& random, Image& pixels) {
  const int last = static_cast<int>(pixels.rows()) - 1;
  const double kind = random.uniform();
  if (kind < 0.25) {
    pixels.middleCols(random.integer(0, last - 1), random.chance(0.7) ? 1 : 2) = kMissing;
  } else if (kind < 0.5) {
    for (int hole = random.integer(1, 4); hole > 0; --hole) {
      const int side = random.integer(1, 4);
      const Box box{random.integer(0, last), random.integer(0, last), side, side};
      crop(pixels, box & Box::of(pixels)) = kMissing;
    }
  } else {
    const Box kept =
        Box::of(pixels).resized(last - random.integer(0, 6), last - random.integer(0, 6));
    pixels = cut(crop(pixels, kept), Box::of(pixels).within(kept), kMissing);
  }
}

}  // namespace

double draw_radius(Random& random, double typical) {
  return typical * std::exp(0.5 * std::clamp(random.normal(), -3.F, 2.5F));
}

SimulatedStamp draw_galaxy_stamp(Random& random, Index size, const Image& psf, double snr,
                                 const GalaxySource& source) {
  const Stage stage(random, size);
  if (source) return stage.observe(stage.placed(1, source), psf, snr, {});
  const bool regular = random.chance(0.5);
  return stage.observe(stage.source(1.5, draw_radius(random, 3.5), regular), psf, snr, {});
}

SimulatedStamp draw_varied_stamp(Random& random, Index size, const Image& psf, double snr) {
  const Stage stage(random, size);
  const bool empty = random.chance(0.035);
  const Sky sky = varied_sky(random, stage, static_cast<double>(size));
  SimulatedStamp scene = stage.observe(sky, psf, empty ? 0 : snr,
                                       random.chance(0.1) ? draw_whitener(random) : Image());
  if (random.chance(0.1)) lose_pixels(random, scene.stamp.pixels);
  return scene;
}

}  // namespace skysharp::sim
