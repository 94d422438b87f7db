// The PSF's size and ellipticity, and the size in the data to check them against.

#include "measure/measurement.hpp"

namespace skysharp::measure {

Measurement psf_shape(Schema& schema) {
  const auto observed =
      schema.add<float>("observed_size", "pixel", "The size in the data, of a bright object alone");
  const auto size = schema.add<float>("psf_size", "pixel",
                                      "The sigma of the round Gaussian that best fits the PSF");
  const auto g1 = schema.add<float>("psf_g1", "1", "The PSF's g1");
  const auto g2 = schema.add<float>("psf_g2", "1", "The PSF's g2");
  const auto x = schema.add<float>("psf_shift_x", "pixel",
                                   "How far the PSF image was moved along x, to centre it");
  const auto y = schema.add<float>("psf_shift_y", "pixel", "The same for y");
  const auto sky = schema.add<float>(
      "psf_sky", "1", "The sky that was taken out of the PSF image, as a share of its peak");
  return [=](const Restoration& object, Record row) -> Flags {
    const PsfRepair& repair = object.cutout.psf_repair;
    row.set(x, 0 - repair.offset.x());
    row.set(y, 0 - repair.offset.y());
    row.set(sky, repair.sky);
    if (!object.psf_shape) return 0;
    row.set(size, object.psf_shape->size);
    if (const auto g = ksb_shear(object.cutout.stamp.psf, object.psf_shape->aperture, 0)) {
      row.set(g1, g->real());
      row.set(g2, g->imag());
    }
    if (!(object.fit.snr >= kFaintestStar) || !object.shape) return 0;
    const Box& box = object.restored.box;
    const Aperture start{object.centroid().y() - static_cast<double>(box.top + 1),
                         object.centroid().x() - static_cast<double>(box.left + 1),
                         std::hypot(static_cast<float>(object.shape->size),
                                    static_cast<float>(object.psf_shape->size))};
    if (const auto in_data = adaptive_shape(object.data(), start)) row.set(observed, in_data->size);
    return 0;
  };
}

}  // namespace skysharp::measure
