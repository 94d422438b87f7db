#include "extended/problem.hpp"

#include <numeric>

#include "core/random.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::extended {

Image Stack::smoothed(const Grid& grid) const {
  const Separable spline = Separable::spline(0);
  Image sum = grid.filter(grid.map([&](Index i) { return share(i) * pixels(i); }), spline);
  const Image weight = grid.filter(share, spline);
  grid.each([&](Index i) { sum(i) /= larger(weight(i), 1e-12F); });
  return sum;
}

void Stack::subtract_sky(const Grid& grid, float level) {
  grid.each([&, level](Index i) { pixels(i) -= share(i) > 0 ? level : 0; });
  noise.sky += level;
}

Image Stack::first_guess(const Grid& grid) const {
  // Ever wider means, each of which counts only where the narrower ones have no pixels.
  constexpr int kWidths = 6;
  Image light = grid.map([&](Index i) { return share(i) * pixels(i); });
  Image weight = share;
  const auto mean = static_cast<float>(grid.sum([&](Index i) { return light(i); }) /
                                       grid.sum([&](Index i) { return weight(i); }));
  Image guess = grid.map([](Index) { return 0.F; });
  Image undecided = grid.map([](Index) { return 1.F; });
  for (int plane = 0; plane < kWidths; ++plane) {
    light = grid.filter(light, Separable::spline(plane));
    weight = grid.filter(weight, Separable::spline(plane));
    grid.each([&](Index i) {
      const float trust = undecided(i) * smaller(20 * weight(i), 1);
      guess(i) += trust * light(i) / larger(weight(i), 1e-12F);
      undecided(i) -= trust;
    });
  }
  grid.each([&](Index i) { guess(i) += undecided(i) * mean; });
  return guess;
}

float Stack::typical(const Grid& grid, const Image& level) const {
  const auto light = [&](Index i) { return share(i) * larger(level(i), 1e-6F); };
  return static_cast<float>(grid.sum([&](Index i) { return light(i) * level(i); }) /
                            grid.sum(light));
}

double Stack::misfit(const Grid& grid, const Image& model) const {
  const double squares = grid.sum([&](Index i) {
    const float residual = pixels(i) - model(i);
    return larger(model(i), 0) * share(i) * residual * residual / noise.variance(model(i));
  });
  return squares / grid.sum([&](Index i) { return share(i) > 0 ? larger(model(i), 1e-12F) : 0; });
}

Problem::Problem(const Grid& on, const Input& from, const Settings& chosen,
                 const Listener& listener)
    : grid(on), input(from), settings(chosen), data(read(0, 1)), listener_(listener) {
  if (grid.sum([&](Index i) { return data.share(i); }) == 0)
    throw InputError(input.name, "has no pixel that is finite and not masked");
  const float brightest = grid.largest(data.pixels.size() > 0 ? data.pixels.abs().maxCoeff() : 0);
  if (brightest < 1e-30F) throw InputError(input.name, "is blank");
  unit = std::ldexp(1.F, std::ilogb(brightest) - 9);
  data.pixels /= unit;
  data.noise = estimate_noise(*this);
  data.subtract_sky(grid, static_cast<float>(settings.sky_level().value_or(0) / unit));

  psf = input.psfs[0];
  for (std::size_t i = 1; i < input.psfs.size(); ++i) psf += input.psfs[i];
  psf /= static_cast<float>(input.psfs.size());
}

Stack Problem::read(Index first, Index step) const {
  const Box& slab = grid.slab();
  const Box part = slab & grid.frame();
  const Index frames = divide_up(input.frames - first, step);
  const float each_share = 1 / static_cast<float>(frames);
  const auto zero = [](Index) { return 0.F; };
  Stack stack{grid.map(zero), grid.map(zero)};
  grid.team().together([&] {
    for (Index frame = first; frame < input.frames && !part.empty(); frame += step) {
      const Image pixels = input.read(frame, part.within(grid.frame()));
      crop(stack.pixels, part.within(slab)) += pixels.isFinite().select(pixels * each_share, 0);
      crop(stack.share, part.within(slab)) += pixels.isFinite().cast<float>();
    }
  });
  grid.each([&](Index i) {
    stack.share(i) /= static_cast<float>(frames);
    stack.pixels(i) = stack.pixels(i) / larger(stack.share(i), each_share) / unit;
  });
  return stack;
}

Stack Problem::stack(Index first, Index step) const {
  Stack some = read(first, step);
  const Index frames = divide_up(input.frames - first, step);
  some.subtract_sky(grid, data.noise.sky);
  some.noise = data.noise.times(static_cast<float>(input.frames) / static_cast<float>(frames));
  return some;
}

std::array<Stack, 2> Problem::halves() const {
  if (input.frames > 1) return {stack(0, 2), stack(1, 2)};
  // Thinning in its Gaussian limit: the halves have the frame's mean, twice its variance, and no
  // covariance.
  const Image level = data.smoothed(grid);
  std::array pair{data, data};
  grid.each_row([&](Index row) {
    Random random(0, grid.slab().top + row, Purpose::filling);
    for (Index i = row * level.cols(); i < (row + 1) * level.cols(); ++i) {
      const float split =
          data.share(i) * random.normal() * std::sqrt(data.noise.variance(level(i)));
      pair[0].pixels(i) += split;
      pair[1].pixels(i) -= split;
    }
  });
  pair[0].noise = pair[1].noise = data.noise.times(2);
  return pair;
}

Bands Problem::bands(const Image& object) const {
  return [this, &object](const std::function<void(Index, Image)>& take) {
    grid.collect(object, [&](Index row, Image band) { take(row, std::move(band *= unit)); });
  };
}

void Problem::iterated(const Image& object) {
  listener_.iterated(++findings.iterations, bands(object));
}

void Problem::finish(const Image& object) {
  if (!std::isfinite(grid.sum([&](Index i) { return object(i); })))
    throw InputError(input.name, "cannot be restored with this PSF and these options");
  const NoiseLaw frame = data.noise.times(static_cast<float>(input.frames));
  findings.sky = static_cast<double>(frame.sky) * unit;
  findings.read_noise = std::sqrt(static_cast<double>(frame.read)) * unit;
  findings.gain = frame.shot > 0 ? 1. / frame.shot / unit : 0;
  listener_.finished(findings, bands(object));
}

}  // namespace skysharp::extended
