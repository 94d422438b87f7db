// Galaxies are drawn on a grid twice as fine as the pixels.

#include <bit>
#include <cmath>

#include "sim/ellipse.hpp"
#include "sim/sky.hpp"
#include "sky/target.hpp"

namespace skysharp::sim {
namespace {

constexpr double kStep = 0.5;

float narrow(double value) { return static_cast<float>(value); }

Image normalised(const Image& image) { return image * (1 / std::max(image.sum(), 1e-30F)); }

/// Offsets from the galaxy's centre, in pixels.
struct Grid {
  Eigen::ArrayXf y;
  Eigen::ArrayXf x;
};

/// `squared` is the squared radius over the half-light radius. The core is softened on the scale
/// of the grid, which cannot sample a cusp.
Image sersic(const Image& squared, double radius, double index) {
  // A table indexed by a float's leading bits, 32 steps to the octave, is good to 1e-3.
  constexpr unsigned kFineBits = 18;
  constexpr std::uint32_t kFirst = std::bit_cast<std::uint32_t>(0x1p-16F) >> kFineBits;
  constexpr Index kSteps = Index{26} * 32;
  Eigen::ArrayXf table(kSteps + 1);
  for (std::uint32_t i = 0; i <= kSteps; ++i)
    table[i] = std::bit_cast<float>((kFirst + i) << kFineBits);
  table = ((table.log() * narrow(0.5 / index)).exp() * narrow(1. / 3 - 2 * index)).max(-40.F).exp();

  Image profile = (squared + narrow(std::pow(0.1 / radius, 2))).max(0x1p-16F).min(1000.F);
  for (Index i = 0; i < profile.size(); ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(profile(i));
    const float* step = &table[(bits >> kFineBits) - kFirst];
    const float fraction = static_cast<float>(bits % (1U << kFineBits)) / (1U << kFineBits);
    profile(i) = step[0] + fraction * (step[1] - step[0]);
  }
  return profile;
}

Image spheroid(const Grid& grid, const Ellipse& ellipse, double index) {
  return normalised(sersic(ellipse.squared_radius(grid.y, grid.x), ellipse.radius, index));
}

/// A Gaussian random field of unit variance: plane waves with wavelengths from `longest` down.
Image texture(Random& random, const Grid& grid, double longest) {
  constexpr Index kWaves = 24;
  const double shortest = std::min(random.uniform(2, 5), longest / 2);
  const double slope = random.uniform(0, 0.7);
  Eigen::MatrixXf down(grid.y.size(), 2 * kWaves);
  Eigen::MatrixXf across(grid.x.size(), 2 * kWaves);
  double variance = 0;
  for (Index wave = 0; wave < kWaves; ++wave) {
    const double wavelength = random.log_uniform(shortest, longest);
    const auto k = std::polar(2 * kPi / wavelength, random.uniform(0, kPi));
    const float amplitude = narrow(std::pow(wavelength, slope));
    const Eigen::ArrayXf phase_y = grid.y * narrow(k.real()) + narrow(random.uniform(0, 2 * kPi));
    const Eigen::ArrayXf phase_x = grid.x * narrow(k.imag());
    down.col(2 * wave) = amplitude * phase_y.cos();
    down.col(2 * wave + 1) = amplitude * phase_y.sin();
    across.col(2 * wave) = phase_x.cos();
    across.col(2 * wave + 1) = phase_x.sin();
    variance += amplitude * amplitude / 2;
  }
  return (down * across.transpose()).array() * narrow(1 / std::sqrt(variance));
}

/// Two logarithmic arms, as a factor's logarithm, fading towards the centre.
Image arms(Random& random, const Image& u, const Image& v, const Image& squared) {
  const double winding = random.uniform(1.2, 4) * (random.chance(0.5) ? 1 : -1);
  const Image phase =
      (squared + 0.02F).log() * narrow(winding) + narrow(random.uniform(0, 2 * kPi));
  return ((u.square() - v.square()) * phase.cos() + 2 * u * v * phase.sin()) / (squared + 0.15F);
}

/// Star-forming regions, scattered over the disc.
Image knots(Random& random, const Grid& grid, const Ellipse& disc) {
  const auto count = static_cast<Index>(random.log_uniform(1, 60));
  const double typical_sigma = random.log_uniform(0.4, 0.6 + 0.2 * disc.radius);
  const double inequality = random.uniform(0, 1);
  const double reach = disc.radius * random.uniform(0.6, 1.1);
  Eigen::MatrixXf down(grid.y.size(), count);
  Eigen::MatrixXf across(grid.x.size(), count);
  for (Index knot = 0; knot < count; ++knot) {
    const auto at = std::polar(reach, disc.angle) *
                    std::complex<double>{random.normal() / std::sqrt(disc.axis_ratio),
                                         random.normal() * std::sqrt(disc.axis_ratio)};
    const double sigma = typical_sigma * random.log_uniform(0.8, 1.3);
    const auto profile = [&](const Eigen::ArrayXf& offset, double centre) -> Eigen::ArrayXf {
      return ((offset - narrow(centre)).square() * narrow(-0.5 / (sigma * sigma))).max(-25.F).exp();
    };
    down.col(knot) = profile(grid.y, at.imag()) * narrow(std::exp(inequality * random.normal()));
    across.col(knot) = profile(grid.x, at.real());
  }
  const Image image = (down * across.transpose()).array();
  return image * (1 / std::max(image.sum(), 1.F));
}

Image disc_galaxy(Random& random, const Grid& grid, double radius) {
  // An oblate spheroid at a random inclination.
  const double thickness = random.uniform(0.12, 0.4);
  const double axis_ratio =
      std::hypot(thickness, std::sqrt(1 - thickness * thickness) * random.uniform());
  const Ellipse ellipse{radius * std::pow(axis_ratio, 0.25), axis_ratio, random.uniform(0, kPi)};
  const auto [u, v] = ellipse.coordinates(grid.y, grid.x);
  const Image squared = u.square() + v.square();
  Image disc = sersic(squared, radius, random.chance(0.4) ? 1 : random.log_uniform(0.4, 1.8));

  const bool spiral = random.chance(0.3);
  const bool clumpy = random.chance(0.55);
  Image modulation = Image::Zero(disc.rows(), disc.cols());
  if (spiral) {
    modulation += arms(random, u, v, squared);
    modulation *= narrow(random.uniform(0.1, 0.9));
  }
  if (clumpy) {
    const float contrast = narrow(random.log_uniform(0.08, 0.7));
    modulation += contrast * texture(random, grid, std::max(5 * radius, 6.));
  }
  if (spiral || clumpy) disc *= modulation.exp();
  if (random.chance(0.35)) {  // Many discs end at a break.
    disc /= 1 + (squared * narrow(std::pow(random.uniform(1.5, 3), -2))).min(50.F).square().cube();
  }

  Image light = normalised(disc);
  if (random.chance(0.55)) {
    const float share = narrow(0.35 * std::pow(random.uniform(), 1.5));
    light += share * knots(random, grid, ellipse);
  }
  if (random.chance(0.15)) {
    const Ellipse bar{0.35 * radius, random.uniform(0.2, 0.5), random.uniform(0, kPi)};
    light += narrow(random.uniform(0.05, 0.25)) * spheroid(grid, bar, 0.6);
  }
  if (random.chance(0.7)) {
    const Ellipse bulge{radius * random.log_uniform(0.1, 0.7),
                        random.uniform(std::max(axis_ratio, 0.45), 1),
                        ellipse.angle + 0.15 * random.normal()};
    const float ratio = narrow(random.log_uniform(0.02, 1.5));
    light += ratio * spheroid(grid, bulge, random.uniform(1, 4));
  }
  return light;
}

Image elliptical_galaxy(Random& random, const Grid& grid, double radius) {
  const Ellipse ellipse{radius, random.uniform(0.35, 1), random.uniform(0, kPi)};
  return spheroid(grid, ellipse, random.log_uniform(0.5, 5));
}

Image regular_galaxy(Random& random, const Grid& grid, double radius) {
  const Ellipse body{radius, random.uniform(0.3, 1), random.uniform(0, kPi)};
  if (random.chance(0.4)) return spheroid(grid, body, random.uniform(1, 4));
  const Ellipse bulge{radius * random.log_uniform(0.15, 0.7),
                      random.uniform(std::max(body.axis_ratio, 0.5), 1), body.angle};
  const float ratio = narrow(random.log_uniform(0.08, 1.5));
  return spheroid(grid, body, 1) + ratio * spheroid(grid, bulge, random.uniform(1.5, 4.5));
}

/// From the light in a box of the fine grid, blurred by a Gaussian of that sigma.
Sky from_fine_grid(const Image& light, const Box& box, Index size, double blur) {
  const double variance = kTargetSigma * kTargetSigma + blur * blur;
  const auto sampling = [&](Index first, Index count) -> Eigen::MatrixXf {
    const Image offset = axis(size, 0).replicate(1, count).rowwise() -
                         axis(count, kStep * static_cast<double>(first), kStep).transpose();
    const Image exponent = offset.square() * narrow(-0.5 / variance);
    return (exponent > -18).select(exponent.max(-18.F).exp(), 0) /
           narrow(std::sqrt(2 * kPi * variance));
  };
  Sky sky{within_band(cut(light, Box{0, 0, 2 * size, 2 * size}.within(box)), size),
          sampling(box.top, box.rows) * light.matrix() * sampling(box.left, box.cols).transpose()};
  if (blur > 0) sky.spectrum *= math::frequencies(size, size)->gaussian(blur);
  return sky;
}

/// The part of the fine grid that lies within a square around (row, col).
Box fine_box(Index size, double row, double col, Index side) {
  return Box::around(std::lround(row / kStep), std::lround(col / kStep), side, side) &
         Box{0, 0, 2 * size, 2 * size};
}

}  // namespace

Sky Sky::gaussian(Random& random, Index size, double row, double col, double radius) {
  const Box box = fine_box(size, row, col, static_cast<Index>((12 * radius + 4) / kStep));
  const Grid grid{axis(box.rows, kStep * static_cast<double>(box.top) - row, kStep),
                  axis(box.cols, kStep * static_cast<double>(box.left) - col, kStep)};
  const Ellipse ellipse{radius, 1 - 0.7 * std::pow(random.uniform(), 1.5), random.uniform(0, kPi)};
  return from_fine_grid(spheroid(grid, ellipse, 0.5), box, size, 0);
}

Sky Sky::galaxy(Random& random, Index size, double row, double col, double radius, bool regular,
                const Lens& lens) {
  const auto side = static_cast<Index>((18 * radius + 8) / kStep);
  const Box box = fine_box(size, row, col, side);
  const double stretch = std::sqrt((1 + lens.g1) / (1 - lens.g1));
  const Grid grid{
      axis(box.rows, kStep * static_cast<double>(box.top) - row, kStep) * narrow(stretch),
      axis(box.cols, kStep * static_cast<double>(box.left) - col, kStep) / narrow(stretch)};
  const auto fade = [&](const Eigen::ArrayXf& offset) -> Eigen::ArrayXf {  // No square edges.
    return (1 -
            (offset * narrow(2 / (kStep * static_cast<double>(side)))).square().square().square())
        .max(0.F)
        .square();
  };
  const auto draw = regular ? regular_galaxy : random.chance(0.2) ? elliptical_galaxy : disc_galaxy;
  const Image light = lens.turned ? Image(draw(random, {grid.x, -grid.y}, radius).transpose())
                                  : draw(random, grid, radius);
  // Not every galaxy has structure down to the pixel. A round blur would dilute a shear, though.
  const double blur = !regular && lens.g1 == 0 && random.chance(0.2) ? random.uniform(0.2, 1) : 0;
  return from_fine_grid(normalised(light * outer(fade(grid.y), fade(grid.x))), box, size, blur);
}

}  // namespace skysharp::sim
