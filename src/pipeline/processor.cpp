#include "processor.hpp"

#include <atomic>
#include <cmath>

#include <fmt/format.h>

#include "measurements.hpp"
#include "shear.hpp"
#include "skysharp/core/error.hpp"
#include "target.hpp"
#include "uncertainties.hpp"

namespace skysharp::pipeline {
namespace {

/// A measured FWHM includes the wings and the pixel, which the model's nominal range does not.
constexpr double kFwhmLeeway = 1.2;

bool in_domain(const Row& row, const methods::Domain& domain) {
  const double fwhm = row.psf_size * kFwhmPerSigma;
  return row.snr >= domain.snr_min && row.snr <= domain.snr_max &&
         fwhm >= domain.fwhm_min / kFwhmLeeway && fwhm <= domain.fwhm_max * kFwhmLeeway;
}

void report_failure(const survey::Entry& entry, const char* cause) {
  constexpr int kMostWarnings = 10;
  static std::atomic<int> warnings = 0;
  if (warnings++ < kMostWarnings) warn(fmt::format("object {} failed: {}", entry.id, cause));
}

}  // namespace

Processor::Processor(const Recipe& recipe)
    : recipe_(recipe), restorer_(recipe.method->make_restorer(recipe.settings)) {}

Row Processor::process(const survey::Entry& entry, const survey::Field::Cutter& cutter,
                       std::span<float> stamp, StageClock& clock) {
  const Row identity{.input_row = entry.input_row,
                     .id = entry.id,
                     .x = entry.x,
                     .y = entry.y,
                     .ra = entry.ra,
                     .dec = entry.dec};
  Row row = identity;
  Patch restored;
  try {
    const survey::Cutout cutout = cutter(entry);
    clock.book(Stage::cut);
    row.flags = cutout.flags;
    if ((cutout.flags & kNotRestored) == 0) restored = restore(entry, cutout, row, clock);
  } catch (const std::bad_alloc&) {
    throw;  // Not this object's fault: the run can resume with more memory.
  } catch (const std::exception& error) {
    report_failure(entry, error.what());
    row = identity;
    row.flags = bit(Flag::failed);
  }
  if (stamp.empty()) return row;

  Eigen::Map<Image> pixels(stamp.data(), recipe_.stamp.rows, recipe_.stamp.cols);
  pixels.setConstant(restored.box.empty() ? kMissing : 0);
  if (!restored.box.empty())
    add_overlap(pixels, survey::box_at(row.x, row.y, recipe_.stamp), restored.pixels, restored.box);
  row.stamp_checksum = stamp_checksum(stamp);
  clock.book(Stage::write);
  return row;
}

Patch Processor::restore(const survey::Entry& entry, const survey::Cutout& cutout, Row& row,
                         StageClock& clock) {
  const Observation& observation = cutout.observation;
  const Box observed = Box::of(observation.pixels);
  const Box window = cutout.ready_cut && recipe_.method->covers_stamp
                         ? observed.resized(round_up(observed.rows, kWindowGranularity),
                                            round_up(observed.cols, kWindowGranularity))
                         : cutout.window;
  const methods::Problem problem(observation, window);
  clock.book(Stage::transform);

  auto [restored, iterations, converged] = restorer_(problem);
  row.iterations = iterations;
  if (!converged) row.flags |= bit(Flag::not_converged);
  if (!all_finite(restored)) throw std::runtime_error("its result is not finite");
  clock.book(Stage::restore);

  if (!cutout.ready_cut) restored *= cutout.support;
  const methods::Fit fit = problem.fit(restored);
  if (recipe_.target_fwhm > kTargetFwhm) restored = widened(restored, recipe_.target_fwhm);
  const Box kept = window & observed;
  Patch result{kept.placed_in({cutout.top, cutout.left}), crop(restored, kept.within(window))};
  const double target_sigma = recipe_.target_fwhm / kFwhmPerSigma;
  if (const auto shape = measure_object(result, entry, cutout.ready_cut, row)) {
    const Uncertainties uncertainties{*recipe_.method, problem, result.pixels, *shape,
                                      target_sigma};
    uncertainties.set_size_error(row);
    measure_ellipticity(result.pixels, *shape, entry, target_sigma, row);
    uncertainties.set_ellipticity_errors(row);
  }
  measure_psf(observation.psf, row);

  row.noise = static_cast<float>(observation.noise.sigma * cutout.unit);
  const double unit = problem.sigma() * cutout.unit;
  const float sum = result.pixels.sum();
  row.restored_flux = static_cast<float>(sum * unit);
  row.snr = fit.snr;
  row.chi2 = fit.chi2;
  measure_data({result.box, crop(observation.pixels, kept) * (1 / problem.sigma())},
               crop(fit.reconvolved, kept.within(window)), sum, problem, cutout.unit, row);
  result.pixels *= static_cast<float>(unit);
  row.sky = static_cast<float>(cutout.sky);
  row.window = static_cast<std::int32_t>(std::max(window.rows, window.cols));
  row.masked_fraction = static_cast<float>(cutout.masked_fraction);
  if (!cutout.ready_cut) {
    row.neighbour_light = static_cast<float>(cutout.neighbour_light);
    if (!survey::box_at(row.x, row.y, recipe_.stamp)
             .contains(cutout.light.placed_in({cutout.top, cutout.left})))
      row.flags |= bit(Flag::cropped);
  }
  if (recipe_.method->uses_model && !in_domain(row, recipe_.settings.model.domain)) {
    row.flags |= bit(Flag::out_of_range);
  }
  clock.book(Stage::measure);
  if (recipe_.shear) {
    row.shear = measure_shear(cutout, {window, fit.reconvolved * problem.sigma()}, row, restorer_);
    clock.book(Stage::restore);
  }
  return result;
}

}  // namespace skysharp::pipeline
