#include <fmt/format.h>

#include "extended/edge_fit.hpp"
#include "extended/psf_fit.hpp"

namespace skysharp::extended {
namespace {

/// Eq. 9, from the calibrators' mean and spectral density.
PsfPrior calibrator_prior(const Problem& problem) {
  const Grid& grid = problem.grid;
  const std::vector<Image>& psfs = problem.input.psfs;
  const LineSpectrum mean = grid.transfer(problem.psf);
  Image density = (static_cast<float>(problem.settings.psf_error) * mean).abs2();
  if (psfs.size() > 1) {
    density = 0;
    for (const Image& psf : psfs) density += grid.transfer(psf - problem.psf).abs2();
    density /= static_cast<float>(psfs.size() - 1);
  }
  constexpr float kLeastDensity = 1e-10F;
  return {static_cast<float>(grid.whole().area()) / grid.circular_mean(density).max(kLeastDensity),
          mean};
}

}  // namespace

Image restore_mistral(Problem& problem) {
  const Settings& settings = problem.settings;
  EdgeFit fit(problem);
  if (settings.delta > 0) {
    const auto delta = static_cast<float>(std::clamp(settings.delta / problem.unit, 1e-6, 1e6));
    fit.prior.mu *= fit.prior.delta / delta;
    fit.prior.delta = delta;
  }
  if (settings.mu > 0)
    fit.prior.mu = static_cast<float>(std::min(settings.mu * problem.unit * problem.unit, 1e12));
  fit.descend(30);
  fit.reweigh();

  if (!settings.fixed_psf) {
    // The joint minimum has a sharper PSF than the true one, and the rounds drift towards it long
    // after they have repaired the halo. So their number is fixed.
    constexpr int kRounds = 10;
    constexpr int kPsfSteps = 4;
    constexpr Index kObjectSteps = 20;
    const PsfPrior prior = calibrator_prior(problem);
    Image psf = problem.psf;
    for (int round = 0; round < kRounds; ++round) {
      PsfFit(problem.grid, fit.object)
          .improve(psf, problem.data.pixels, fit.weights(), prior, kPsfSteps);
      const float flux = psf.sum();
      psf /= flux;
      fit.object *= flux;
      fit.set_psf(psf);
      fit.descend(kObjectSteps);
    }
    problem.findings.psfs = {psf};
  }
  if (settings.mu == 0) {
    fit.leave_out();
    fit.cross_validate(8);
    fit.reweigh();
  }
  fit.converge();
  problem.findings.notes.push_back(
      fmt::format("The prior has mu {:.3g} and delta {:.3g}.",
                  static_cast<double>(fit.prior.mu) / problem.unit / problem.unit,
                  fit.prior.delta * problem.unit));
  return std::move(fit.object);
}

}  // namespace skysharp::extended
