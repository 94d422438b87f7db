#include "extended/recalibration.hpp"

namespace skysharp::extended {

Image restore_auto(Problem& problem) {
  EdgeFit fit(problem);
  recalibrate(problem, fit);
  fit.leave_out();
  const double plain_error = fit.cross_validate(8);
  const float plain_mu = fit.prior.mu;

  // Bands, rings and limbs gain from a prior that follows them, and stars and mottled ground lose.
  fit.prior.steer(fit.object, fit.typical_noise());
  const bool steered = fit.cross_validate(3) < plain_error - 2 * std::sqrt(plain_error);
  fit.reweigh();
  if (steered) {
    // Holes reward smoothing along the bands more than whole data do.
    fit.prior.mu *= 0.8F;
    fit.descend(30);
    fit.prior.steer(fit.object, fit.typical_noise());
  } else {
    fit.prior.release();
    fit.prior.mu = plain_mu;
  }
  fit.converge();
  return std::move(fit.object);
}

}  // namespace skysharp::extended
