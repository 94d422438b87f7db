#include "commands/train/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "core/first_error.hpp"
#include "core/stop.hpp"
#include "math/noise.hpp"
#include "math/statistics.hpp"
#include "measure/uncertainty.hpp"
#include "methods/lowrank.hpp"
#include "prepare/cutting.hpp"
#include "process/stamp_scene.hpp"

namespace skysharp::commands {
namespace {

constexpr Index kStampSide = 48;
constexpr std::size_t kDraws = 24;

/// One measure of one galaxy.
struct Trial {
  double scatter = kMissing;
  measure::LinearError linear{};  ///< of the median draw
};

/// The size, g1 and g2.
struct Galaxy {
  std::int64_t number;
  std::array<Trial, 3> trials;
};

std::vector<Cutout> draw_cutouts(const CalibrationSet& set, std::int64_t number) {
  /// The simulator's own noise is lost beside the draws, at this SNR.
  constexpr double kClean = 1e6;
  Random random(set.seed, number, Purpose::calibration);
  const Image& psf = set.sources.psfs[random() % set.sources.psfs.size()];
  const auto within = [&](double snr) {
    return std::clamp(snr, set.domain.snr_min, set.domain.snr_max);
  };
  const double snr = random.log_uniform(within(10), within(1000));
  const Image light =
      sim::draw_galaxy_stamp(random, kStampSide, psf, kClean, set.sources.galaxies).stamp.pixels *
      static_cast<float>(snr / kClean);
  std::vector<Cutout> cutouts;
  while (cutouts.size() < kDraws) {
    const Scene scene =
        process::stamp_scene(light + math::white_noise(random, kStampSide, kStampSide), psf);
    cutouts.push_back(prepare::cut_out(scene, scene.sources[0]));
  }
  return cutouts;
}

/// From each draw's value and error.
Trial summarise(std::vector<std::pair<double, measure::LinearError>> draws) {
  if (draws.size() < kDraws * 3 / 4) return {};
  const auto count = static_cast<double>(draws.size());
  Image values(1, draws.size());
  std::ranges::transform(draws, values.data(),
                         [](const auto& draw) { return static_cast<float>(draw.first); });
  // A stray draw or two must not count for more than the rest together.
  const Image offsets = values - math::median(values);
  const float limit = 4 * math::robust_sigma(offsets);
  const Image kept = offsets.min(limit).max(-limit);
  const auto middle = draws.begin() + std::ssize(draws) / 2;
  std::ranges::nth_element(draws, middle, {},
                           [](const auto& draw) { return draw.second.under({1, 1, 1}); });
  return {std::sqrt((kept - kept.mean()).square().sum() / (count - 1)), middle->second};
}

Galaxy try_galaxy(process::Processor& processor, const CalibrationSet& set, std::int64_t number) {
  std::array<std::vector<std::pair<double, measure::LinearError>>, 3> draws;
  const auto keep = [&](const measure::Restoration& object) {
    if (!object.shape) return;
    draws[0].emplace_back(std::log(object.shape->size), measure::linear_size_error(object));
    const auto g =
        measure::ksb_shear(object.restored.pixels, object.shape->aperture, object.target_sigma);
    if (!g) return;
    const std::array errors = measure::linear_shear_errors(object, std::complex<float>(*g));
    draws[1].emplace_back(g->real(), errors[0]);
    draws[2].emplace_back(g->imag(), errors[1]);
  };
  StageClock unused;
  const Source source = Source::in_stamp(number, {0, 0, kStampSide, kStampSide});
  for (const Cutout& cutout : draw_cutouts(set, number)) {
    stop_if_overdue();
    if ((cutout.flags & kNotRestored) != 0) continue;
    try {
      processor.restore(source, Eigen::Matrix2d::Identity(), cutout, unused, keep);
    } catch (const std::runtime_error&) {
      continue;  // A run would flag it, and give it no errors.
    }
  }
  return {number, {summarise(draws[0]), summarise(draws[1]), summarise(draws[2])}};
}

/// One draw of each galaxy makes the group.
void find_group(const CalibrationSet& set, int threads, methods::Settings& settings) {
  methods::Group group{.sum = [](std::span<double>) {}, .threads = threads};
  for (std::int64_t number = 0; number < set.galaxies; ++number) {
    const Cutout cutout = draw_cutouts(set, number)[0];
    if ((cutout.flags & kNotRestored) == 0)
      group.batches.push_back({methods::Member(Likelihood(cutout.stamp, cutout.window))});
  }
  settings.group = std::make_shared<methods::Shrinkage>(
      methods::find_shrinkage(group, methods::threshold_of(settings.arguments)));
}

/// The least sum of absolute errors in the logarithm, by a search on finer and finer grids.
methods::ErrorLaw fit_law(const std::vector<Trial>& trials) {
  const auto law_at = [](const Eigen::Array3d& point) {
    return methods::ErrorLaw{std::exp(point[0]), std::clamp(point[1], 0., 2.),
                             std::clamp(std::exp(point[2]), 0.03, 1.)};
  };
  const auto cost = [&](const Eigen::Array3d& point) {
    const methods::ErrorLaw law = law_at(point);
    double sum = 0;
    for (const Trial& trial : trials)
      sum += std::abs(std::log(trial.linear.under(law) / trial.scatter));
    return sum;
  };
  Eigen::Array3d best(0, 1, std::log(0.2));
  double least = cost(best);
  for (int round = 0; round < 12; ++round) {
    const Eigen::Array3d centre = best;
    for (int i = 0; i < 125; ++i) {
      const Eigen::Array3d point =
          centre + 0.5 * std::pow(0.7, round) *
                       (Eigen::Array3i(i % 5, i / 5 % 5, i / 25) - 2).cast<double>();
      if (const double found = cost(point); found < least)
        std::tie(least, best) = std::pair(found, point);
    }
  }
  return law_at(best);
}

}  // namespace

std::optional<methods::Calibration> fit_calibration(const Communicator& ranks, int threads,
                                                    process::Settings processing,
                                                    const CalibrationSet& set) {
  constexpr std::size_t kFewestTrials = 10;
  std::vector<Galaxy> galaxies(divide_up(set.galaxies - ranks.rank(), ranks.size()));
  ranks.together([&] {
    if (processing.method->in_groups) find_group(set, threads, processing.of_method);
    FirstError error;
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; ++thread) {
      error.guard([&] {
        process::Processor processor(processing);
        for (std::int64_t i = thread; i < std::ssize(galaxies); i += threads)
          galaxies[i] = try_galaxy(processor, set, i * ranks.size() + ranks.rank());
      });
    }
    error.rethrow();
  });
  galaxies = ranks.join(galaxies);
  std::ranges::sort(galaxies, {}, &Galaxy::number);

  std::vector<Trial> sizes;
  std::vector<Trial> shapes;
  for (const Galaxy& galaxy : galaxies) {
    for (std::size_t i = 0; i < galaxy.trials.size(); ++i) {
      const Trial& trial = galaxy.trials[i];
      if (trial.scatter > 0 && trial.linear.under({}) > 0)
        (i == 0 ? sizes : shapes).push_back(trial);
    }
  }
  if (std::min(sizes.size(), shapes.size()) < kFewestTrials) return std::nullopt;
  return methods::Calibration{fit_law(sizes), fit_law(shapes)};
}

}  // namespace skysharp::commands
