#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sky/observation.hpp"

namespace skysharp::prepare {

/// A position in an image's own zero-based pixels.
struct Point {
  double row = 0;
  double col = 0;
};

/// The light of an image, divided among objects. Object 0 is the target.
struct Segments {
  static constexpr std::int32_t kSky = -1;

  Image smooth;  ///< the image, smoothed, with the gaps filled
  float smooth_sigma = 0;
  Labels labels;
  std::vector<Point> centres;
  Index catalogued = 0;  ///< the first so many of those

  /// Around the target's pixels, and at least around its centre.
  [[nodiscard]] Box target_box() const;
  /// Around the target and the neighbours whose light runs into it.
  [[nodiscard]] Box blend_box() const;
  /// 1 on and near those pixels, and fading to 0 away from them.
  [[nodiscard]] Image target_support(const Box& window) const;
};

/// By a Gaussian of sigma 1.2 pixels, with missing pixels bridged and zeros beyond the edges.
Image smoothed(const ImageView& pixels);

/// Floods the smoothed image from its peaks down to near the noise. `catalogued` lists the known
/// objects, the target first; clear objects that it lacks are added to them.
Segments segment(const ImageView& pixels, const Noise& noise, std::span<const Point> catalogued);

/// Lets a segmentation map, where it is not zero, overrule the labels.
void impose(Segments& segments, const Labels& map);

}  // namespace skysharp::prepare
