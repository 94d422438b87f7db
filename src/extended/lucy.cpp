#include "extended/lucy.hpp"

namespace skysharp::extended {
namespace {

/// Keeps the sky from decaying into denormal numbers, which are slow.
constexpr float kDarkest = 1e-10F;
/// Pixels that the data hardly see move slowly.
constexpr float kLeastCoverage = 0.01F;

// For large counts Eq. 4 tends to i' / m = (i + sigma^2) / (m + sigma^2). Below this variance, in
// electrons, its sums are needed. They are tabulated against the reading and sqrt(m).
constexpr float kFaintVariance = 25;
/// Less read noise than this leaves the reading as it is.
constexpr float kLeastReadVariance = 0.04F;
constexpr float kLowestReading = -24;
constexpr float kReadingsPerElectron = 8;
constexpr Index kReadings = 640;
constexpr float kModelsPerRoot = 16;
constexpr Index kModels = 82;

Image tabulate_excess(float read_variance) {
  Image table(kModels, kReadings);
  for (Index row = 0; row < kModels; ++row) {
    const double model = std::pow(std::max<double>(row, 0.5) / kModelsPerRoot, 2);
    for (Index col = 0; col < kReadings; ++col) {
      const double reading = kLowestReading + static_cast<double>(col) / kReadingsPerElectron;
      table(row, col) = static_cast<float>(
          expected_electrons(reading, model, std::sqrt(read_variance)) / model - 1);
    }
  }
  return table;
}

}  // namespace

double expected_electrons(double reading, double model, double read_noise) {
  const double variance = read_noise * read_noise;
  const auto log_growth = [&](double k) {  // from the term of k to the next
    return std::log(model / (k + 1)) + (reading - k - 0.5) / variance;
  };
  // The terms are log-concave: find the largest, and sum outwards until they vanish.
  double peak = std::floor(std::max(std::min(reading, model), 0.));
  while (log_growth(peak) > 0) ++peak;
  double sum = 1;
  double moment = peak;
  for (const double side : {-1., 1.}) {
    double term = 1;
    for (int steps = 1; peak + side * steps >= 0 && term > 1e-9; ++steps) {
      const double k = peak + side * steps;
      term *= std::exp(side * log_growth(side > 0 ? k - 1 : k));
      sum += term;
      moment += k * term;
    }
  }
  return moment / sum;
}

Lucy::Lucy(const Grid& grid, const Stack& data, const Image& psf)
    : object(data.first_guess(grid)),
      model(grid.blank()),
      excess(grid.blank()),
      grid_(grid),
      data_(data),
      transfer_(grid.transfer(psf)),
      coverage_(grid.blank()) {
  const NoiseLaw& noise = data.noise;
  grid.correlate(data.share, transfer_, coverage_);
  // A pixel that starts at zero stays there.
  grid.each([&, least = 0.1F * std::sqrt(noise.variance(0))](Index i) {
    object(i) = larger(object(i), least);
  });
  if (noise.shot == 0) {
    // No gain sets the offset, so it is the least that keeps the data positive.
    offset_ = 5 * std::sqrt(noise.read);
    return;
  }
  offset_ = noise.variance(0) / noise.shot;
  const float read_variance = noise.read / noise.shot / noise.shot;
  if (read_variance > kLeastReadVariance && offset_ / noise.shot < kFaintVariance)
    faint_table_ = tabulate_excess(read_variance);
}

void Lucy::project() { grid_.convolve(object, transfer_, model); }

void Lucy::compare() {
  grid_.each([&](Index i) {
    excess(i) = data_.share(i) * larger((data_.pixels(i) - model(i)) / denominator(i), -1);
  });
  if (faint_table_.size() > 0) correct_faint_pixels();
}

void Lucy::correct_faint_pixels() {
  const float gain = 1 / data_.noise.shot;
  const float sky = data_.noise.sky;
  grid_.each_row([&](Index row) {
    for (Index i = row * model.cols(); i < (row + 1) * model.cols(); ++i) {
      if (data_.share(i) == 0 || gain * denominator(i) >= kFaintVariance) continue;
      const float x = (gain * (data_.pixels(i) + sky) - kLowestReading) * kReadingsPerElectron;
      const float y = std::sqrt(gain * (larger(model(i), 0) + larger(sky, 0))) * kModelsPerRoot;
      if (!(x >= 0 && x < kReadings - 1)) continue;
      const auto left = static_cast<int>(x);
      const auto top = static_cast<int>(y);
      const auto along = [&](const float* at) { return at[0] + (x - left) * (at[1] - at[0]); };
      const float upper = along(&faint_table_(top, left));
      excess(i) =
          data_.share(i) * (upper + (y - top) * (along(&faint_table_(top + 1, left)) - upper));
    }
  });
}

void Lucy::update() {
  grid_.correlate(excess, transfer_, excess);
  grid_.each([&](Index i) {
    const float factor = 1 + excess(i) / larger(coverage_(i), kLeastCoverage);
    object(i) = larger(object(i) * larger(factor, 0.01F), kDarkest);
  });
}

void Lucy::conserve(double flux) {
  const double held = grid_.sum([&](Index i) { return coverage_(i) * object(i); });
  if (flux <= 0 || held <= 0) return;
  grid_.each([&, factor = static_cast<float>(flux / held)](Index i) { object(i) *= factor; });
}

Image restore_rl(Problem& problem) {
  constexpr Index kMostIterations = 200;
  Lucy lucy(problem.grid, problem.data, problem.psf);
  for (Index done = 0; done < problem.iterations(kMostIterations); ++done) {
    lucy.project();
    // The discrepancy principle: to fit more closely than the truth does is to fit the noise.
    if (problem.settings.iterations == 0 && done > 0 &&
        problem.data.misfit(problem.grid, lucy.model) < 1)
      break;
    lucy.compare();
    lucy.update();
    problem.iterated(lucy.object);
  }
  return std::move(lucy.object);
}

}  // namespace skysharp::extended
