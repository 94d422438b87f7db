#include "sim/simulated_stamp.hpp"

#include <cmath>

#include "prepare/noise.hpp"
#include "sim/coadd.hpp"
#include "sim/detector.hpp"
#include "sim/ellipse.hpp"
#include "sim/psf.hpp"
#include "sim/psf_errors.hpp"
#include "sim/sky.hpp"

namespace skysharp::sim {
namespace {

/// Draws on a grid with a margin around the stamp, so that no light wraps into it.
class Stage {
 public:
  Stage(Random& random, Index size)
      : random_(random),
        size_(size),
        grid_(round_up(std::max(size + kPsfSize / 2 + 1, kPsfSize), 8)),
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

  [[nodiscard]] Sky gaussian(double scatter, double radius) const {
    return placed(scatter, [&](Random& random, Index size, double row, double col) {
      return Sky::gaussian(random, size, row, col, radius);
    });
  }

  /// Larger galaxies get larger windows.
  [[nodiscard]] double radius() const {
    return draw_radius(random_, std::min(static_cast<double>(size_), 64.) / 11);
  }

  /// With white noise, and the PSF exact.
  [[nodiscard]] SimulatedStamp observe(const Sky& sky, const Image& psf, double snr) const {
    const Image light = cut(sky.through(psf), stamp_);
    const float flux = flux_for(light, snr);
    return {{with_noise(random_, flux * light, 0), psf, {1}},
            flux * cut(sky.through_target, stamp_)};
  }

  /// With some of the flaws of real data.
  [[nodiscard]] SimulatedStamp observe_roughly(const Sky& sky, const Image& psf, double snr,
                                               const PsfError& error) const {
    Image light = blurred(sky, psf, error);
    float flux = flux_for(cut(light, stamp_), snr);
    const double shot = random_.chance(0.45) ? 1 / std::sqrt(random_.log_uniform(1, 1000)) : 0;
    Stamp stamp{{}, psf, {1}};
    if (random_.chance(0.25)) {
      // A PSF's FWHM is about 0.55 over its norm, and spans 1.4 of the widest pixels.
      const double widest = std::clamp(0.4 / psf.matrix().norm(), 1.1, 3.3);
      const Coadd coadd(random_, grid_, random_.chance(0.2) ? 1 : random_.uniform(1, widest));
      flux *= coadd.redundancy();
      stamp = {cut(coadd.observe(random_, flux * light, shot), stamp_),
               coadd.psf(psf, random_.chance(0.7)),
               prepare::estimate_noise(coadd.observe(random_, 0 * light, 0)).noise};
    } else {
      light = flux * cut(light, stamp_);
      stamp.pixels = with_noise(random_, light, shot);
      if (shot > 0 && random_.chance(0.35))
        stamp.variance = 1 + static_cast<float>(shot) * light.max(0.F);
      if (random_.chance(0.1)) make_uneven(random_, stamp);
      if (random_.chance(0.05)) add_cosmic_rays(random_, stamp.pixels);
    }
    if (random_.chance(0.3)) stamp.psf = as_measured(random_, stamp.psf);
    if (snr > 300 && random_.chance(0.08)) {
      const auto saturation = static_cast<float>(random_.uniform(0.3, 1)) * stamp.pixels.maxCoeff();
      stamp.pixels = (stamp.pixels < saturation).select(stamp.pixels, kMissing);
    }
    if (random_.chance(0.08)) lose_pixels(random_, stamp.pixels);
    return {std::move(stamp), flux * cut(sky.through_target, stamp_)};
  }

 private:
  static float flux_for(const Image& light, double snr) {
    return static_cast<float>(snr) / std::max(light.matrix().norm(), 1e-4F);
  }

  Random& random_;
  Index size_;
  Index grid_;
  Box stamp_;
};

double draw_scatter(Random& random, double size) {
  return random.chance(0.7) ? size / 12 : size * random.uniform(0.15, 0.5);
}

Sky varied_sky(Random& random, const Stage& stage, double size) {
  const double kind = random.uniform();
  const double scatter = draw_scatter(random, size);
  if (kind < 0.12) return stage.gaussian(scatter, 0.7 * stage.radius());
  if (kind < 0.15) return stage.source(scatter, random.log_uniform(0.3, 1.5));
  if (kind < 0.19) return stage.source(size / 2, size * random.uniform(0.15, 0.4));
  Sky sky = stage.source(scatter, stage.radius());
  if (kind < 0.82) return sky;

  const bool merger = kind < 0.89;
  const bool nucleus = kind > 0.98;
  for (int others = merger || nucleus ? 1 : random.integer(1, 5); others > 0; --others) {
    const double radius = nucleus || (!merger && random.chance(0.3)) ? 0 : 0.6 * stage.radius();
    const auto flux = static_cast<float>(random.log_uniform(0.02, 1));
    sky.add(flux, stage.source(nucleus ? 1 : size * (merger ? 0.17 : 0.55), radius));
  }
  return sky;
}

PsfError draw_psf_error(Random& random, bool on_star) {
  PsfError error{.undersampled = random.chance(0.7)};
  if (random.chance(on_star ? 0.25 : 0.5)) return error;
  const double typical = random.log_uniform(0.003, on_star ? 0.05 : 0.025);
  error.size = typical * random.normal();
  error.g1 = typical * random.normal() / 2;
  error.g2 = typical * random.normal() / 2;
  error.wings = typical * random.normal() / 2;
  error.coma = std::polar(typical * random.uniform() / 2, random.uniform(0, 2 * kPi));
  // Only a star shows that a PSF is far too wide. It must then stay a point.
  if (on_star && random.chance(0.2)) error.size = -random.uniform(0.03, 0.2);
  return error;
}

}  // namespace

double draw_radius(Random& random, double typical) {
  return typical * std::exp(0.5 * std::clamp(random.normal(), -3.F, 2.5F));
}

SimulatedStamp draw_galaxy_stamp(Random& random, Index size, const Image& psf, double snr,
                                 const GalaxySource& source) {
  const Stage stage(random, size);
  if (source) return stage.observe(stage.placed(1, source), psf, snr);
  const bool regular = random.chance(0.5);
  return stage.observe(stage.source(1.5, draw_radius(random, 3.5), regular), psf, snr);
}

SimulatedStamp draw_varied_stamp(Random& random, Index size, const Image& psf, double snr) {
  const Stage stage(random, size);
  const auto side = static_cast<double>(size);
  const bool empty = random.chance(0.03);
  const bool star = random.chance(0.08);
  const Sky sky =
      star ? stage.source(draw_scatter(random, side), 0) : varied_sky(random, stage, side);
  return stage.observe_roughly(sky, psf, empty ? 0 : snr, draw_psf_error(random, star));
}

}  // namespace skysharp::sim
