#include "measure/restoration.hpp"

namespace skysharp::measure {
namespace {

/// FITS's coordinates of a box's first pixel.
Eigen::Vector2d corner_of(const Box& box) {
  return Eigen::Vector2<Index>(box.left + 1, box.top + 1).cast<double>();
}

}  // namespace

Image Restoration::data() const {
  return crop(cutout.stamp.pixels, restored.box.within({cutout.top, cutout.left})) *
         (1 / likelihood.sigma());
}

ImageView Restoration::reconvolved() const {
  return crop(fit.reconvolved,
              restored.box.within({cutout.top, cutout.left}).within(likelihood.window()));
}

Eigen::Vector2d Restoration::centroid() const {
  if (!shape) return {kMissing, kMissing};
  return Eigen::Vector2d(shape->aperture.col, shape->aperture.row) + corner_of(restored.box);
}

std::optional<Shape> Restoration::find_shape() const {
  /// The middle of a stamp is empty if it is this much fainter than the peak.
  constexpr float kEmptyCentre = 0.05F;
  const Image& pixels = restored.pixels;
  const Eigen::Vector2d place = source.pixel() - corner_of(restored.box);
  Aperture start{place.y(), place.x()};
  // In a ready-cut stamp the object may be anywhere.
  if (cutout.ready_cut) {
    const Box centre = Box::around(std::lround(start.row), std::lround(start.col), 5, 5);
    if (cut(pixels, centre).maxCoeff() < kEmptyCentre * pixels.maxCoeff())
      start = Aperture::on_peak(pixels);
  }
  return adaptive_shape(pixels, start);
}

}  // namespace skysharp::measure
