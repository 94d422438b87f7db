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

void note_missing(Cutout& cutout, const ImageView& nearby) {
  if (all_finite(nearby)) return;
  cutout.masked_fraction = nearby.isNaN().cast<double>().mean();
  cutout.flags |= bit(Flag::masked);
}

}  // namespace skysharp::survey
