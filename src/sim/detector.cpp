#include "sim/detector.hpp"

#include "math/noise.hpp"
#include "sim/ellipse.hpp"

namespace skysharp::sim {

Image with_noise(Random& random, const Image& light, double shot) {
  /// Above so many electrons, Poisson's law is nearly Gauss's.
  constexpr double kFewElectrons = 8;
  const Image variance = 1 + static_cast<float>(shot) * light.max(0.F);
  if (shot * shot * kFewElectrons < 1)
    return light + variance.sqrt() * math::white_noise(random, light.rows(), light.cols());
  const double sky = 1 / (shot * shot);
  Image counted(light.rows(), light.cols());
  for (Index i = 0; i < light.size(); ++i) {
    const double mean = sky * variance(i);
    counted(i) =
        light(i) + static_cast<float>(shot * (std::poisson_distribution(mean)(random) - mean));
  }
  return counted;
}

void add_cosmic_rays(Random& random, Image& pixels) {
  const auto side = static_cast<double>(pixels.rows());
  for (int ray = random.integer(1, 3); ray > 0; --ray) {
    const double spread = side * (random.chance(0.5) ? 0.15 : 0.5);
    std::complex<double> at{side / 2 + random.uniform(-spread, spread),
                            side / 2 + random.uniform(-spread, spread)};
    const std::complex<double> step = std::polar(0.7, random.uniform(0, 2 * kPi));
    const double charge = random.log_uniform(5, 500);
    for (auto steps = static_cast<int>(random.log_uniform(1, 10)); steps > 0; --steps, at += step) {
      const Index row = std::lround(at.imag());
      const Index col = std::lround(at.real());
      if (Box::of(pixels).contains(row, col))
        pixels(row, col) += static_cast<float>(charge * random.uniform(0.4, 1));
    }
  }
}

void make_uneven(Random& random, Stamp& stamp) {
  const Index side = stamp.pixels.rows();
  const int last = static_cast<int>(side) - 1;
  Image extra = Image::Zero(side, side);
  const double kind = random.uniform();
  if (kind < 0.25) {
    for (int column = random.integer(1, 3); column > 0; --column)
      extra.col(random.integer(0, last)) = static_cast<float>(random.log_uniform(1, 1e4));
  } else if (kind < 0.5) {
    extra.leftCols(random.integer(1, last)) = static_cast<float>(random.log_uniform(0.3, 10));
  } else if (kind < 0.7) {
    extra = math::white_noise(random, side, side).square() *
            static_cast<float>(random.log_uniform(0.05, 1));
  } else {
    const Ellipse neighbour{random.log_uniform(2, 10), random.uniform(0.4, 1),
                            random.uniform(0, kPi)};
    const Eigen::ArrayXf y = axis(side, -random.uniform(0, last));
    const Eigen::ArrayXf x = axis(side, -random.uniform(0, last));
    extra = (1 + neighbour.squared_radius(y, x)).square().inverse() *
            static_cast<float>(random.log_uniform(2, 300));
  }
  if (random.chance(0.5)) extra.transposeInPlace();
  if (random.chance(0.5)) extra.reverseInPlace();
  stamp.pixels += extra.sqrt() * math::white_noise(random, side, side);
  if (stamp.variance.size() == 0) stamp.variance = Image::Ones(side, side);
  stamp.variance += extra;
}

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

}  // namespace skysharp::sim
