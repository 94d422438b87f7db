#include "skysharp/survey/segmentation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>

#include "skysharp/core/vectorised.hpp"
#include "skysharp/math/inpainting.hpp"
#include "skysharp/math/statistics.hpp"

namespace skysharp::survey {
namespace {

// Thresholds are in sigmas of the smoothed image.
constexpr float kFloodSigmas = 2;
constexpr float kObjectSigmas = 5;
constexpr float kTouchSigmas = 6;
/// An uncatalogued peak within another object's light is a part of it, unless the dip between
/// them is deep and the peak is not a mere knot.
constexpr float kDeepDip = 0.3F;
constexpr float kKnotShare = 0.2F;

/// A binomial filter of sigma 1.2 pixels. Its squares sum to kSmoothNoise on each axis.
constexpr std::array<float, 4> kTaps{20.F / 64, 15.F / 64, 6.F / 64, 1.F / 64};
constexpr float kSmoothNoise = 924.F / 4096;

Index pixel_at(const Image& image, Point point) {
  return std::clamp<Index>(std::lround(point.row), 0, image.rows() - 1) * image.cols() +
         std::clamp<Index>(std::lround(point.col), 0, image.cols() - 1);
}

template <class Visitor>
void for_each_neighbour(const Image& image, Index pixel, Visitor visit) {
  const Index row = pixel / image.cols();
  const Index col = pixel % image.cols();
  for (Index r = std::max<Index>(row - 1, 0); r <= std::min(row + 1, image.rows() - 1); ++r) {
    for (Index c = std::max<Index>(col - 1, 0); c <= std::min(col + 1, image.cols() - 1); ++c) {
      visit(r * image.cols() + c);
    }
  }
}

/// A catalogue's position is near its object's peak, and seldom on it.
Index climb(const Image& image, Index pixel) {
  for (int step = 0; step < 2; ++step) {
    for_each_neighbour(image, pixel,
                       [&](Index next) { pixel = image(next) > image(pixel) ? next : pixel; });
  }
  return pixel;
}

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

/// Basins of a watershed, which merge as the level falls unless they are separate objects.
class Flood {
 public:
  explicit Flood(Segments& segments) : out_(segments), image_(segments.smooth) {}

  void run() {
    // The catalogued objects are the first basins. Each starts when the flood reaches its pixel.
    std::vector<std::pair<Index, int>> seeds;
    for (const Point& centre : out_.centres) {
      Index pixel = climb(image_, pixel_at(image_, centre));
      if (std::ranges::count(seeds, pixel, &std::pair<Index, int>::first) > 0)
        pixel = pixel_at(image_, centre);
      seeds.emplace_back(pixel, add_basin(pixel));
    }
    Labels seed_of = Labels::Constant(image_.rows(), image_.cols(), Segments::kSky);
    std::for_each(seeds.rbegin(), seeds.rend(),
                  [&](const auto& seed) { seed_of(seed.first) = seed.second; });

    out_.labels = Labels::Constant(image_.rows(), image_.cols(), Segments::kSky);
    const std::vector<std::uint64_t> lit = lit_pixels();
    for (const std::uint64_t key : lit) {
      const Index pixel = static_cast<std::uint32_t>(key);
      if (seed_of(pixel) != Segments::kSky || !join_only_neighbour(pixel))
        visit(pixel, seed_of(pixel));
    }
    number_objects(lit);
  }

 private:
  struct Basin {
    int parent;
    Index peak;
  };

  /// Brightest first: a positive float's bits sort as it does. The low half is the pixel.
  [[nodiscard]] std::vector<std::uint64_t> lit_pixels() const {
    std::vector<std::uint64_t> keys(image_.size());
    const float level = kFloodSigmas * out_.smooth_sigma;
    std::size_t count = 0;
    for (Index i = 0; i < image_.size(); ++i) {
      keys[count] = std::uint64_t{~std::bit_cast<std::uint32_t>(image_(i))} << 32U | i;
      count += image_(i) > level ? 1 : 0;
    }
    keys.resize(count);
    math::sort(keys);
    return keys;
  }

  int add_basin(Index peak) {
    basins_.push_back({static_cast<int>(basins_.size()), peak});
    return basins_.back().parent;
  }
  int root(int basin) {
    while (basins_[basin].parent != basin)
      basin = basins_[basin].parent = basins_[basins_[basin].parent].parent;
    return basin;
  }
  [[nodiscard]] bool catalogued(int basin) const { return basin < std::ssize(out_.centres); }
  [[nodiscard]] float height(int basin) const { return image_(basins_[basin].peak); }

  /// The usual case, without branches on the neighbours: the pixel touches just one basin.
  bool join_only_neighbour(Index pixel) {
    const auto cols = static_cast<std::uint32_t>(image_.cols());
    const std::uint32_t col = static_cast<std::uint32_t>(pixel) % cols;
    if (pixel < cols || pixel + cols >= image_.size() || col == 0 || col + 1 == cols) return false;
    int highest = Segments::kSky;
    auto lowest = static_cast<std::uint32_t>(Segments::kSky);
    for (const Index centre : {pixel - cols, pixel, pixel + cols}) {
      for (Index next = centre - 1; next <= centre + 1; ++next) {
        highest = std::max(highest, out_.labels(next));
        lowest = std::min(lowest, static_cast<std::uint32_t>(out_.labels(next)));
      }
    }
    if (highest == Segments::kSky || highest != static_cast<int>(lowest)) return false;
    out_.labels(pixel) = root(highest);
    return true;
  }

  void visit(Index pixel, int seed) {
    Index highest = -1;
    for_each_neighbour(image_, pixel, [&](Index next) {
      if (out_.labels(next) != Segments::kSky && (highest < 0 || image_(next) > image_(highest)))
        highest = next;
    });
    int basin = seed;
    if (seed == Segments::kSky) basin = highest < 0 ? add_basin(pixel) : root(out_.labels(highest));
    out_.labels(pixel) = basin;
    for_each_neighbour(image_, pixel, [&](Index next) {
      const int other = out_.labels(next);
      if (other != Segments::kSky && other != basin) meet(root(basin), root(other), image_(pixel));
    });
  }

  void meet(int a, int b, float saddle) {
    if (a == b || (catalogued(a) && catalogued(b))) return;
    if (catalogued(b) || (!catalogued(a) && height(b) > height(a))) std::swap(a, b);
    const bool separate = height(b) - saddle > kObjectSigmas * out_.smooth_sigma &&
                          saddle < kDeepDip * height(b) && height(b) > kKnotShare * height(a);
    if (separate) return;
    basins_[b].parent = a;
    if (height(b) > height(a)) basins_[a].peak = basins_[b].peak;
  }

  void number_objects(const std::vector<std::uint64_t>& lit) {
    std::vector<int> object_of(basins_.size(), Segments::kSky);
    const auto known = std::ssize(out_.centres);
    for (int basin = 0; basin < std::ssize(basins_); ++basin) {
      if (basin < known) {
        object_of[basin] = basin;
      } else if (root(basin) == basin && height(basin) > kObjectSigmas * out_.smooth_sigma) {
        object_of[basin] = static_cast<int>(out_.centres.size());
        const auto [row, col] = std::div(basins_[basin].peak, image_.cols());
        out_.centres.push_back({static_cast<double>(row), static_cast<double>(col)});
      }
    }
    for (const std::uint64_t key : lit) {
      int& label = out_.labels(static_cast<std::uint32_t>(key));
      label = object_of[root(label)];
    }
  }

  Segments& out_;
  const Image& image_;
  std::vector<Basin> basins_;
};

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
  Flood(segments).run();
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

}  // namespace skysharp::survey
