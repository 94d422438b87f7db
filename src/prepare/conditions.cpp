#include "prepare/conditions.hpp"

#include "math/statistics.hpp"
#include "sky/psf.hpp"

namespace skysharp::prepare {
namespace {

/// A bright galaxy's wings raise the blank sky too, but they fall off towards the corners.
bool may_be_wings(const Image& pixels, const NoiseEstimate& estimate) {
  constexpr float kLeastInCorners = 0.6F;
  const Index side = std::min(pixels.rows(), pixels.cols()) / 5;
  Image corners(side, 4 * side);
  corners << pixels.topLeftCorner(side, side), pixels.topRightCorner(side, side),
      pixels.bottomLeftCorner(side, side), pixels.bottomRightCorner(side, side);
  const float error = estimate.noise.large_scale_sigma() / static_cast<float>(2 * side);
  return math::median(corners) < kLeastInCorners * estimate.sky + 2 * error;
}

}  // namespace

bool set_psf(Cutout& cutout, PsfImage psf) {
  const bool usable = normalise_psf(psf.pixels);
  if (!usable) cutout.flags |= bit(Flag::bad_psf);
  cutout.stamp.psf = std::move(psf.pixels);
  cutout.psf_repair = psf.repair;
  return usable;
}

bool set_noise(Cutout& cutout, Noise noise, double gain) {
  constexpr float kDynamicRange = 1e5F;
  const Image& pixels = cutout.stamp.pixels;
  const float floor = largest_magnitude(pixels) / kDynamicRange;
  const bool flat = !(noise.sigma > 4 * floor) && !((pixels - pixels(0)).abs() > 0).any();
  if (!(noise.sigma > floor)) noise = {floor};
  if (gain > 0) noise.shot = static_cast<float>(1 / (gain * cutout.unit));
  cutout.stamp.noise = std::move(noise);
  if (flat) cutout.flags |= bit(Flag::no_noise);
  return !flat;
}

float subtract_pedestal(Image& pixels, const NoiseEstimate& estimate) {
  const float least_sigmas = estimate.blank_share > 0.5 ? 0.3F : 5;
  if (!(std::abs(estimate.sky) > least_sigmas * estimate.noise.sigma)) return 0;
  if (estimate.sky > 0 && may_be_wings(pixels, estimate)) return 0;
  pixels -= estimate.sky;
  return estimate.sky;
}

void note_missing(Cutout& cutout, const ImageView& nearby) {
  if (all_finite(nearby)) return;
  cutout.masked_fraction = nearby.isNaN().cast<double>().mean();
  cutout.flags |= bit(Flag::masked);
}

}  // namespace skysharp::prepare
