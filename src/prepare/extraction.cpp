#include "prepare/extraction.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/limits.hpp"
#include "math/statistics.hpp"
#include "prepare/conditions.hpp"
#include "prepare/deblending.hpp"
#include "prepare/window.hpp"

namespace skysharp::prepare {
namespace {

constexpr Index kFirstRegion = 48;
constexpr Index kNoiseRegion = 48;
/// Around an object's last significant pixel, for its wings.
constexpr Index kWindowMargin = 5;
constexpr double kBlendedShare = 0.05;

/// The tile's noise, at the level of the blank sky around (row, col).
Noise local_noise(const Observation& tile, Index row, Index col) {
  Noise noise = tile.noise.noise;
  if (tile.relative_sigma.size() == 0) return noise;
  const Box box = Box::around(row, col, kNoiseRegion, kNoiseRegion) & Box::of(tile.pixels);
  const auto sample = [&](const Image& image) {
    return image(Eigen::seq(box.top, box.bottom() - 1, 3),
                 Eigen::seq(box.left, box.right() - 1, 3));
  };
  const float relative =
      math::median(sample(tile.pixels).isFinite().select(sample(tile.relative_sigma), kMissing));
  if (relative > 0) noise.sigma *= relative;
  return noise;
}

/// Over the square of `sigma`.
Image variance_in(const Observation& tile, const Box& box, float sigma) {
  if (tile.relative_sigma.size() == 0) return {};
  return (cut(tile.relative_sigma, box, kMissing) * (tile.noise.noise.sigma / sigma)).square();
}

/// The pixels for steps that know of one sigma only. Those whose own noise would pass for light
/// there are missing.
Image telling_pixels(const Observation& tile, const Box& box, float sigma) {
  constexpr float kNoisy = 4;
  constexpr float kSignificant = 25;
  const auto pixels = crop(tile.pixels, box);
  const Image variance = variance_in(tile, box, sigma);
  if (variance.size() == 0 || !(largest_magnitude(variance) > kNoisy)) return pixels;
  return (variance > kNoisy && (pixels / sigma).square() < kSignificant * variance)
      .select(kMissing, pixels);
}

/// The target, and then the others in `region`, in its pixels.
std::vector<Point> objects_in(const Box& region, const Source& source,
                              std::span<const Eigen::Vector2d> catalogued) {
  const auto local = [&](double x, double y) {
    return Point{y - 1 - static_cast<double>(region.top), x - 1 - static_cast<double>(region.left)};
  };
  std::vector<Point> points{local(source.x, source.y)};
  const auto y_of = [](const Eigen::Vector2d& position) { return position.y(); };
  for (auto other = std::ranges::lower_bound(catalogued, static_cast<double>(region.top), {}, y_of);
       other != catalogued.end() && other->y() <= static_cast<double>(region.bottom() + 1);
       ++other) {
    // Within a pixel, it is the target itself or a duplicate of it.
    if (lies_on(region, *other) && (*other - Eigen::Vector2d(source.x, source.y)).norm() > 1) {
      points.push_back(local(other->x(), other->y()));
    }
  }
  return points;
}

}  // namespace

Cutout extract(const Observation& tile, const Source& source,
               std::span<const Eigen::Vector2d> catalogued, bool for_shear) {
  Cutout cutout{.unit = tile.unit};
  if (!set_psf(cutout, tile.psf->at(source.pixel(), source.attributes))) return cutout;
  const Box whole = Box::of(tile.pixels);
  const Index row = nearest_pixel(source.y) - tile.box.top;
  const Index col = nearest_pixel(source.x) - tile.box.left;
  if (tile.sky.size() > 0) cutout.sky = tile.sky(row, col) * tile.unit;
  const auto is_saturated = [&](const Box& box) {
    return tile.saturated.size() > 0 && crop(tile.saturated, box).any();
  };
  const Box core = Box::around(row, col, 15, 15) & whole;
  if (crop(tile.pixels, core).isNaN().count() * 2 > core.area()) {
    return {.flags = bit(Flag::no_data) | (is_saturated(core) ? bit(Flag::saturated) : 0)};
  }
  cutout.stamp.pixels = crop(tile.pixels, core);
  if (!set_noise(cutout, local_noise(tile, row, col), tile.gain)) return cutout;
  const Noise& noise = cutout.stamp.noise;

  // Look at a larger region until it holds the object, and the neighbours whose far sides tell
  // how much of their light lies on it.
  Box region;
  Box light;
  Segments segments;
  for (Index side = kFirstRegion;; side = std::min(side * 3 / 2, kLargestWindow)) {
    const Box wanted = Box::around(row, col, side, side);
    region = wanted & whole;
    segments = segment(telling_pixels(tile, region, noise.sigma), noise,
                       objects_in(region.placed_in(tile.box), source, catalogued));
    if (tile.segmentation.size() > 0) impose(segments, crop(tile.segmentation, region));
    light = segments.target_box();
    const auto holds = [&](const Box& box, Index margin) {
      return wanted.contains(box.placed_in(region).grown(margin));
    };
    if (holds(light, kWindowMargin) &&
        (segments.centres.size() == 1 || holds(segments.blend_box(), 1)))
      break;
    if (side == kLargestWindow) {
      if (!holds(light, kWindowMargin)) cutout.flags |= bit(Flag::too_large);
      break;
    }
  }

  const Box window = window_around(light, kWindowMargin, Box::of(segments.labels));
  // Keyed by the position, so that the result does not depend on the catalogue's order.
  Random random(nearest_pixel(source.y), nearest_pixel(source.x), Purpose::filling);
  Isolated isolated = isolate(crop(tile.pixels, region), noise, segments, window, random);
  Stamp& stamp = cutout.stamp;
  stamp.pixels = std::move(isolated.pixels);
  stamp.variance = variance_in(tile, window.placed_in(region), noise.sigma);
  if (stamp.variance.size() > 0 && isolated.share.size() > 0)
    stamp.variance = 1 + isolated.share.square() * (stamp.variance - 1);
  cutout.neighbour_light = isolated.neighbour_light;
  cutout.window = Box::of(cutout.stamp.pixels);
  cutout.light = light.within(window);
  cutout.support = segments.target_support(window);
  cutout.top = tile.box.top + region.top + window.top;
  cutout.left = tile.box.left + region.left + window.left;
  if (for_shear) {
    const Index side = std::max(window.rows, window.cols);
    const Box square = Box::around(row, col, side, side).within(region);
    cutout.square = {square.within(window),
                     isolate(crop(tile.pixels, region), noise, segments, square, random).pixels};
  }

  const Box surroundings = light.placed_in(region).grown(2);
  if (isolated.neighbour_light > kBlendedShare) cutout.flags |= bit(Flag::blended);
  if (!whole.contains(surroundings)) cutout.flags |= bit(Flag::edge);
  note_missing(cutout, crop(tile.pixels, surroundings & whole));
  if (is_saturated(surroundings & whole)) cutout.flags |= bit(Flag::saturated);
  return cutout;
}

}  // namespace skysharp::prepare
