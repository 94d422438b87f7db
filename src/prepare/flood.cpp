#include "prepare/flood.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "math/statistics.hpp"

namespace skysharp::prepare {

namespace {

// Thresholds are in sigmas of the smoothed image.
constexpr float kFloodSigmas = 2;
constexpr float kObjectSigmas = 5;
/// An uncatalogued peak within another object's light is a part of it, unless the dip between
/// them is deep and the peak is not a mere knot.
constexpr float kDeepDip = 0.3F;
constexpr float kKnotShare = 0.2F;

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

/// Basins of a watershed, which merge as the level falls unless they are separate objects.
class Flood {
 public:
  explicit Flood(Segments& segments) : out_(segments), image_(segments.smooth) {}

  void run() {
    // The catalogued objects are the first basins. Each starts when the flood reaches its pixel.
    std::vector<std::pair<Index, int>> seeds;
    for (const Point& centre : out_.centres) {
      Index pixel = climb(image_, pixel_at(image_, centre));
      if (std::ranges::contains(seeds, pixel, &std::pair<Index, int>::first))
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

Index pixel_at(const Image& image, Point point) {
  return std::clamp<Index>(std::lround(point.row), 0, image.rows() - 1) * image.cols() +
         std::clamp<Index>(std::lround(point.col), 0, image.cols() - 1);
}

void flood(Segments& segments) { Flood(segments).run(); }

}  // namespace skysharp::prepare
