#include "prepare/cutting.hpp"

#include <stdexcept>

#include "prepare/conditions.hpp"
#include "prepare/extraction.hpp"
#include "prepare/rescaling.hpp"
#include "prepare/tile.hpp"
#include "prepare/window.hpp"

namespace skysharp::prepare {
namespace {

Cutout take_whole(const Observation& given, const Source& source, bool estimate_sky) {
  constexpr Index kStampMargin = 2;
  Cutout cutout{.ready_cut = true};
  if (!set_psf(cutout, given.psf->at(source.pixel(), source.attributes))) return cutout;
  Image pixels = given.pixels;
  cutout.unit = rescale(pixels);
  if (!all_finite(pixels) && pixels.isNaN().count() * 2 > pixels.size())
    return {.flags = bit(Flag::no_data)};

  NoiseEstimate estimate = estimate_noise(pixels);
  if (estimate_sky) cutout.sky = subtract_pedestal(pixels, estimate) * cutout.unit;
  Stamp& stamp = cutout.stamp;
  stamp.pixels = std::move(pixels);
  if (!set_noise(cutout, std::move(estimate.noise), given.gain)) return cutout;
  cutout.window =
      window_around(find_light(stamp.pixels, stamp.noise), kStampMargin, Box::of(stamp.pixels));
  note_missing(cutout, crop(stamp.pixels, cutout.window & Box::of(stamp.pixels)));
  return cutout;
}

Cutout take_alone(Observation given, const Source& source, bool estimate_sky, bool for_shear) {
  if (!lies_on(given.box, source.pixel())) return {.flags = bit(Flag::off_image)};
  given.unit = rescale(given.pixels);
  const float pedestal =
      estimate_sky ? subtract_pedestal(given.pixels, estimate_noise(given.pixels)) : 0;
  measure_noise(given);
  Cutout cutout = extract(given, source, {}, for_shear);
  cutout.sky = pedestal * given.unit;
  return cutout;
}

}  // namespace

Cutout cut_out(const Scene& scene, const Source& source, bool for_shear) {
  if (scene.flags != 0) return {.flags = scene.flags};
  if (scene.observations.size() != 1) throw std::invalid_argument("a scene needs one observation");
  const Observation& observation = *scene.observations[0];
  Cutout cutout = scene.kind == Scene::Kind::tile
                      ? extract(observation, source, scene.neighbours, for_shear)
                  : scene.kind == Scene::Kind::cut_out
                      ? take_alone(observation, source, scene.estimate_sky, for_shear)
                      : take_whole(observation, source, scene.estimate_sky);
  if (observation.second_noise.size() > 0) {
    cutout.second_noise = {observation.box.within({cutout.top, cutout.left}),
                           observation.second_noise * static_cast<float>(1 / cutout.unit)};
  }
  return cutout;
}

}  // namespace skysharp::prepare
