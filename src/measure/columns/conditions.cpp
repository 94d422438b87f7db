// What the source was restored from, and how.

#include "measure/measurement.hpp"

namespace skysharp::measure {

Measurement conditions(Schema& schema) {
  const auto noise = schema.add<float>("noise", "image unit", "The sigma of one pixel's noise");
  const auto shot = schema.add<float>("shot_noise", "image unit",
                                      "The variance that a unit of light adds to its pixel, beyond "
                                      "what a weight map holds");
  const auto caution = schema.add<float>(
      "caution", "1",
      "The noise that a second try allowed for, as a share of the peak; otherwise 0");
  const auto sky = schema.add<float>("sky", "image unit", "The level that was subtracted");
  const auto masked = schema.add<float>("masked_fraction", "1",
                                        "The missing share of the pixels around the object");
  const auto neighbours = schema.add<float>("neighbour_light", "1",
                                            "The share of the light on it that was not its own");
  const auto side = schema.add<std::int32_t>("window", "pixel",
                                             "The longer side of the window that was restored");
  const auto iterations = schema.add<std::int32_t>(
      "iterations", "1", "Those that an iterative method took, and otherwise 0");
  return [=](const Restoration& object, Record row) -> Flags {
    const Cutout& cutout = object.cutout;
    const Box& window = object.likelihood.window();
    row.set(noise, cutout.stamp.noise.sigma * cutout.unit);
    row.set(shot, object.likelihood.noise().shot * cutout.stamp.noise.sigma * cutout.unit);
    row.set(caution, object.likelihood.caution());
    row.set(sky, cutout.sky);
    row.set(masked, cutout.masked_fraction);
    if (!cutout.ready_cut) row.set(neighbours, cutout.neighbour_light);
    row.set(side, std::max(window.rows, window.cols));
    row.set(iterations, object.iterations);
    return 0;
  };
}

}  // namespace skysharp::measure
