#include "problem.hpp"

namespace skysharp::extended {
namespace {

/// Noise-free data are taken to have this variance, 1e-6 of the peak in rms, since the transforms
/// are no more exact.
constexpr float kLeastVariance = 1e-6F;

/// For each pixel, one noisy sample of its variance, from the spectrum's corners, which a
/// telescope's light does not reach.
struct Samples {
  explicit Samples(const Problem& problem) : level(problem.data.smoothed(problem.grid)) {
    const Grid& grid = problem.grid;
    const Stack& data = problem.data;
    const float norm = std::sqrt(70.F);
    variance = grid.filter(data.pixels, {{6 / norm, -4 / norm, 1 / norm}});
    const Image shares = grid.filter(data.share, Separable::box(2));
    const Image gaps = grid.filter(grid.map([&](Index i) { return data.share(i) > 0 ? 0.F : 1.F; }),
                                   Separable::box(2));
    grid.each([&](Index i) { variance(i) *= variance(i) * shares(i); });
    // Exact zeros are padding or saturation, not quiet pixels.
    usable = grid.map([&](Index i) {
      const float flat = 1e-11F * level(i) * level(i);
      return gaps(i) == 0 && variance(i) > flat ? 1.F : 0.F;
    });
  }

  Image level;
  Image variance;
  Image usable;
};

/// Refits the free terms of the law by least squares, with weights and outliers judged by the law
/// as it is. Returns the shot term over its standard error.
double refit(const Grid& grid, const Samples& samples, bool free_read, bool free_shot,
             NoiseLaw& law) {
  constexpr float kOutlier = 16;  // 4 sigma, which loses 0.1% of the variance.
  const Image weight = grid.map([&](Index i) {
    const float expected = law.variance(samples.level(i));
    return samples.variance(i) < kOutlier * expected ? samples.usable(i) / expected / expected : 0;
  });
  const auto light = [&](Index i) { return larger(samples.level(i), 0); };
  const double one = grid.sum([&](Index i) { return weight(i); });
  if (one == 0) return 0;
  const double x = grid.sum([&](Index i) { return weight(i) * light(i); });
  const double xx = grid.sum([&](Index i) { return weight(i) * light(i) * light(i); });
  const double y = grid.sum([&](Index i) { return weight(i) * samples.variance(i); });
  const double xy = grid.sum([&](Index i) { return weight(i) * light(i) * samples.variance(i); });

  const double spread = free_read ? xx - x * x / one : xx;
  const bool fits_shot = free_shot && spread > 1e-6 * xx;
  double read = law.read;
  double shot = law.shot;
  if (fits_shot && free_read) shot = std::max((xy - x * y / one) / spread, 0.);
  if (free_read) read = std::max<double>((y - shot * x) / one, kLeastVariance);
  if (fits_shot) shot = std::max((xy - read * x) / xx, 0.);
  law.read = static_cast<float>(read);
  law.shot = static_cast<float>(shot);
  // A sample's variance is twice its squared mean, and about six neighbours are alike.
  return fits_shot ? shot * std::sqrt(spread / 12) : 0;
}

}  // namespace

NoiseLaw estimate_noise(const Problem& problem) {
  const Settings& settings = problem.settings;
  const auto frames = static_cast<double>(problem.input.frames);
  const auto bounded = [](double value) { return static_cast<float>(std::min(value, 1e12)); };
  const bool free_read = settings.read_noise == 0;
  const bool has_shot = settings.shot_noise != "off";
  const bool free_shot = has_shot && settings.gain == 0;
  NoiseLaw law{
      larger(bounded(std::pow(settings.read_noise / problem.unit, 2) / frames), kLeastVariance),
      has_shot && !free_shot ? bounded(1 / (settings.gain * problem.unit * frames)) : 0};
  if (!free_read && !free_shot) return law;

  const Samples samples(problem);
  if (problem.grid.sum([&](Index i) { return samples.usable(i); }) == 0) return law;
  // From far above, so that no honest pixel starts as an outlier.
  if (free_read) law.read = 1e6F;
  if (free_shot && !free_read) law.shot = 1e3F;
  const auto settle = [&](bool with_shot) {
    constexpr int kRounds = 8;
    double significance = 0;
    for (int round = 0; round < kRounds; ++round)
      significance = refit(problem.grid, samples, free_read, with_shot, law);
    return significance;
  };
  if (settle(free_shot) < 5 && free_shot && settings.shot_noise == "auto") {
    law.shot = 0;
    settle(false);
  }
  return law;
}

}  // namespace skysharp::extended
