#include "measure/restoration.hpp"

namespace skysharp::measure {
namespace {

/// FITS's coordinates of a box's first pixel.
Eigen::Vector2d corner_of(const Box& box) {
  return Eigen::Vector2<Index>(box.left + 1, box.top + 1).cast<double>();
}

Box box_in_stamp(const Restoration& object) {
  return object.restored.box.within({object.cutout.top, object.cutout.left});
}

}  // namespace

Image Restoration::data() const {
  return crop(cutout.stamp.pixels, box_in_stamp(*this)) * (1 / likelihood.sigma());
}

ImageView Restoration::reconvolved() const {
  return crop(fit.reconvolved, box_in_stamp(*this).within(likelihood.window()));
}

Image Restoration::residual() const {
  Image left = data() - reconvolved();
  if (!all_finite(left)) left = left.isFinite().select(left, 0);
  return left;
}

ImageView Restoration::variance() const {
  return crop(fit.variance, box_in_stamp(*this).within(likelihood.window()));
}

ImageView Restoration::on_result(const Image& image) const {
  return crop(image, box_in_stamp(*this).within(likelihood.grid()));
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
  start.undersampled = !band_limited;
  return adaptive_shape(pixels, start);
}

}  // namespace skysharp::measure
