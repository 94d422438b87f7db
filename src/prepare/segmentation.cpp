#include "prepare/segmentation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/vectorised.hpp"
#include "math/inpainting.hpp"
#include "prepare/flood.hpp"

namespace skysharp::prepare {
namespace {

/// In sigmas of the smoothed image.
constexpr float kTouchSigmas = 6;
/// A binomial filter of sigma 1.2 pixels. Its squares sum to kSmoothNoise on each axis.
constexpr std::array<float, 4> kTaps{20.F / 64, 15.F / 64, 6.F / 64, 1.F / 64};
constexpr float kSmoothNoise = 924.F / 4096;

SKYSHARP_VECTORISED Box box_of(const Labels& labels, int object) {
  Eigen::ArrayXi in_cols = Eigen::ArrayXi::Zero(labels.cols());
  Box rows;
  for (Index row = 0; row < labels.rows(); ++row) {
    int in_row = 0;
    for (Index col = 0; col < labels.cols(); ++col) {
      const int match = labels(row, col) == object ? 1 : 0;
      in_row |= match;
      in_cols[col] |= match;
    }
    if (in_row != 0) rows = rows | Box{row, 0, 1, 1};
  }
  Box box;
  for (Index col = 0; col < labels.cols(); ++col) {
    if (in_cols[col] != 0) box = box | Box{rows.top, col, rows.rows, 1};
  }
  return box;
}

}  // namespace

Image smoothed(const ImageView& pixels) {
  constexpr Index kReach = 3;
  Image padded = cut(pixels, Box::of(pixels).grown(kReach));
  if (!all_finite(padded)) math::bridge_gaps(padded);
  const auto filter = [](const auto& shifted) -> Image {
    return kTaps[0] * shifted(3) + kTaps[1] * (shifted(2) + shifted(4)) +
           kTaps[2] * (shifted(1) + shifted(5)) + kTaps[3] * (shifted(0) + shifted(6));
  };
  const Image down = filter([&](Index i) { return padded.middleRows(i, pixels.rows()); });
  return filter([&](Index i) { return down.middleCols(i, pixels.cols()); });
}

Box Segments::blend_box() const {
  const Box target = target_box();
  std::vector<char> touches(centres.size());
  const Box around = target.grown(1) & Box::of(labels);
  for (Index row = around.top; row < around.bottom(); ++row) {
    for (Index col = around.left; col < around.right(); ++col) {
      if (labels(row, col) <= 0 || smooth(row, col) < kTouchSigmas * smooth_sigma) continue;
      if ((crop(labels, Box::around(row, col, 3, 3) & around) == 0).any())
        touches[labels(row, col)] = 1;
    }
  }
  Box blend = target;
  for (int object = 1; object < std::ssize(touches); ++object) {
    if (touches[object] != 0) blend = blend | box_of(labels, object);
  }
  return blend;
}

Box Segments::target_box() const {
  return box_of(labels, 0) | Box{std::lround(centres[0].row), std::lround(centres[0].col), 1, 1};
}

Image Segments::target_support(const Box& window) const {
  constexpr float kFadeStart = 2;
  constexpr float kFadeEnd = 6;
  // A chamfer distance, swept down and then up, on a grid with a border.
  const Box frame = window.grown(1);
  const Box inside = window & Box::of(labels);
  Image distance = Image::Constant(frame.rows, frame.cols, kFadeEnd);
  crop(distance, inside.within(frame)) *= (crop(labels, inside) != 0).cast<float>();
  distance(pixel_at(distance, {centres[0].row - static_cast<double>(frame.top),
                               centres[0].col - static_cast<double>(frame.left)})) = 0;
  for (const Index step : {1, -1}) {
    for (Index row = step > 0 ? 1 : window.rows; row >= 1 && row <= window.rows; row += step) {
      const auto before = [&](Index left) {
        return distance.row(row - step).segment(left, window.cols);
      };
      auto line = distance.row(row).segment(1, window.cols);
      line = line.min(before(1) + 1).min(before(0).min(before(2)) + std::numbers::sqrt2_v<float>);
      for (Index col = step > 0 ? 1 : window.cols; col >= 1 && col <= window.cols; col += step) {
        distance(row, col) = std::min(distance(row, col), distance(row, col - step) + 1);
      }
    }
  }
  return ((kFadeEnd - crop(distance, window.within(frame))) / (kFadeEnd - kFadeStart)).min(1.F);
}

Segments segment(const ImageView& pixels, const Noise& noise, std::span<const Point> catalogued) {
  // Smoothing passes the scales between a pixel's and the largest.
  const float sigma = noise.sigma + 0.7F * (noise.large_scale_sigma() - noise.sigma);
  Segments segments{smoothed(pixels),
                    kSmoothNoise * sigma,
                    {},
                    {catalogued.begin(), catalogued.end()},
                    std::ssize(catalogued)};
  flood(segments);
  return segments;
}

void impose(Segments& segments, const Labels& map) {
  // An object's segment is the one at its centre, or else the one on its brightest pixel.
  std::vector<std::int32_t> segment_of(segments.centres.size());
  std::vector<float> brightest(segments.centres.size());
  for (Index i = 0; i < map.size(); ++i) {
    const int object = segments.labels(i);
    if (object == Segments::kSky || map(i) == 0 || segments.smooth(i) <= brightest[object])
      continue;
    brightest[object] = segments.smooth(i);
    segment_of[object] = map(i);
  }
  std::map<std::int32_t, int> object_of;
  for (int object = 0; object < std::ssize(segment_of); ++object) {
    const std::int32_t central = map(pixel_at(segments.smooth, segments.centres[object]));
    if (central != 0) segment_of[object] = central;
    object_of.emplace(segment_of[object], object);
  }

  for (Index i = 0; i < map.size(); ++i) {
    const int flooded = segments.labels(i);
    // Catalogued objects that share a segment keep the flood's division of it.
    const bool agrees =
        flooded != Segments::kSky && flooded < segments.catalogued && segment_of[flooded] == map(i);
    if (map(i) == 0 || agrees) continue;
    const auto [entry, added] = object_of.emplace(map(i), segments.centres.size());
    const auto [row, col] = std::div(i, map.cols());
    if (added) segments.centres.push_back({static_cast<double>(row), static_cast<double>(col)});
    segments.labels(i) = entry->second;
  }
}

}  // namespace skysharp::prepare
