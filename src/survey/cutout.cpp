#include "cutout.hpp"

#include "skysharp/survey/psf_model.hpp"

namespace skysharp::survey {

bool set_psf(Cutout& cutout, Image psf) {
  const bool usable = normalise_psf(psf);
  if (!usable) cutout.flags |= bit(Flag::bad_psf);
  cutout.observation.psf = std::move(psf);
  return usable;
}

bool set_noise(Cutout& cutout, Noise noise) {
  constexpr float kDynamicRange = 1e5F;
  const Image& pixels = cutout.observation.pixels;
  const float floor = largest_magnitude(pixels) / kDynamicRange;
  const bool flat = !(noise.sigma > 4 * floor) && !((pixels - pixels(0)).abs() > 0).any();
  if (!(noise.sigma > floor)) noise = {floor};
  cutout.observation.noise = std::move(noise);
  if (flat) cutout.flags |= bit(Flag::no_noise);
  return !flat;
}

float subtract_pedestal(Image& pixels, const NoiseEstimate& estimate) {
  const float least_sigmas = estimate.blank_share > 0.5 ? 0.3F : 5;
  if (!(std::abs(estimate.sky) > least_sigmas * estimate.noise.sigma)) return 0;
  pixels -= estimate.sky;
  return estimate.sky;
}

void note_missing(Cutout& cutout, const ImageView& nearby) {
  if (all_finite(nearby)) return;
  cutout.masked_fraction = nearby.isNaN().cast<double>().mean();
  cutout.flags |= bit(Flag::masked);
}

}  // namespace skysharp::survey
