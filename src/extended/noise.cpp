#include "extended/problem.hpp"

namespace skysharp::extended {
namespace {

/// Noise-free data are taken to have this variance, 1e-6 of the peak in rms, since the transforms
/// are no more exact.
constexpr float kLeastVariance = 1e-6F;

/// One noisy sample of the variance at a level of light.
struct Sample {
  float level;
  float variance;
};

/// From the spectrum's corners, which a telescope's light does not reach. Every rank gets the same
/// million samples at most.
std::vector<Sample> sample_noise(const Grid& grid, const Stack& data) {
  const float norm = std::sqrt(70.F);
  const Image corners = grid.filter(data.pixels, {{6 / norm, -4 / norm, 1 / norm}});
  const Image level = data.smoothed(grid);
  const Image gaps = grid.filter(grid.map([&](Index i) { return data.share(i) > 0 ? 0.F : 1.F; }),
                                 Separable::box(2));
  const auto step = 1 + static_cast<Index>(std::sqrt(grid.frame().area()) / 1000);
  const Box& slab = grid.slab();
  std::vector<Sample> samples;
  for (Index row = round_up(slab.top, step) - slab.top; row < slab.rows; row += step) {
    for (Index i = row * slab.cols; i < (row + 1) * slab.cols; i += step) {
      // What is flat to the last bits is padding or saturation, not quiet sky.
      if (gaps(i) == 0 && std::abs(corners(i)) > 3e-7F * std::abs(level(i)))
        samples.push_back({larger(level(i), 0), corners(i) * corners(i) * data.share(i)});
    }
  }
  return grid.team().join(samples);
}

/// Refits the free terms of the law by least squares, with weights and outliers judged by the law
/// as it is. Returns the shot term over its standard error.
double refit(const std::vector<Sample>& samples, bool free_read, bool free_shot, NoiseLaw& law) {
  constexpr float kOutlier = 16;  // 4 sigma, which loses 0.1% of the variance.
  double one = 0, x = 0, xx = 0, y = 0, xy = 0;
  for (const auto& [level, variance] : samples) {
    const double expected = law.variance(level);
    if (variance >= kOutlier * expected) continue;
    const double weight = 1 / (expected * expected);
    one += weight;
    x += weight * level;
    xx += weight * level * level;
    y += weight * variance;
    xy += weight * level * variance;
  }
  if (one == 0) return 0;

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

  const std::vector<Sample> samples = sample_noise(problem.grid, problem.data);
  if (samples.empty()) return law;
  // From far above, so that no honest pixel starts as an outlier.
  if (free_read) law.read = 1e6F;
  if (free_shot && !free_read) law.shot = 1e3F;
  const auto settle = [&](bool with_shot) {
    constexpr int kRounds = 8;
    double significance = 0;
    for (int round = 0; round < kRounds; ++round)
      significance = refit(samples, free_read, with_shot, law);
    return significance;
  };
  if (settle(free_shot) < 5 && free_shot && settings.shot_noise == "auto") {
    law.shot = 0;
    settle(false);
  }
  return law;
}

}  // namespace skysharp::extended
