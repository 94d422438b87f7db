#include "prepare/deblending.hpp"

#include <cmath>

#include "math/noise.hpp"

namespace skysharp::prepare {
namespace {

/// How far a neighbour's light is taken to reach beyond its last significant pixel.
constexpr Index kHalo = 3;

/// A galaxy looks much the same turned by 180 degrees, so the fainter of a pixel and its mirror
/// image bounds that galaxy's light there (Lupton's deblender for the SDSS).
class Templates {
 public:
  explicit Templates(const Segments& segments) : segments_(segments) {}

  /// Zero unless the mirror image is that object's own.
  [[nodiscard]] float at(int object, Index row, Index col) const {
    const double mirror_row = 2 * segments_.centres[object].row - static_cast<double>(row);
    const double mirror_col = 2 * segments_.centres[object].col - static_cast<double>(col);
    const Image& smooth = segments_.smooth;
    if (mirror_row < 0 || mirror_col < 0) return 0;
    const auto top = static_cast<Index>(mirror_row);
    const auto left = static_cast<Index>(mirror_col);
    if (top + 1 >= smooth.rows() || left + 1 >= smooth.cols()) return 0;
    const auto down = static_cast<float>(mirror_row - static_cast<double>(top));
    const auto across = static_cast<float>(mirror_col - static_cast<double>(left));
    if (segments_.labels(top + (down > 0.5F ? 1 : 0), left + (across > 0.5F ? 1 : 0)) != object)
      return 0;
    const Eigen::Array2f line =
        (1 - down) * smooth.block<1, 2>(top, left) + down * smooth.block<1, 2>(top + 1, left);
    return std::max(std::min((1 - across) * line[0] + across * line[1], smooth(row, col)), 0.F);
  }

 private:
  const Segments& segments_;
};

/// 1 within kHalo pixels of a neighbour's pixel.
Image near_neighbours(const Labels& labels, const Box& window) {
  const Box around = window.grown(kHalo) & Box::of(labels);
  const Image theirs =
      cut(Image((crop(labels, around) > 0).cast<float>()), window.grown(kHalo).within(around));
  Image down = theirs.topRows(window.rows);
  for (Index i = 1; i <= 2 * kHalo; ++i) down = down.max(theirs.middleRows(i, window.rows));
  Image near = down.leftCols(window.cols);
  for (Index i = 1; i <= 2 * kHalo; ++i) near = near.max(down.middleCols(i, window.cols));
  return near;
}

/// Those that have a pixel in the box.
std::vector<int> neighbours_in(const Segments& segments, const Box& box) {
  std::vector<char> present(segments.centres.size());
  for (Index row = box.top; row < box.bottom(); ++row) {
    for (Index col = box.left; col < box.right(); ++col)
      present[std::max(segments.labels(row, col), 0)] = 1;
  }
  std::vector<int> neighbours;
  for (int object = 1; object < std::ssize(present); ++object) {
    if (present[object] != 0) neighbours.push_back(object);
  }
  return neighbours;
}

/// The part of the smoothed light at a pixel that is not the target's.
float others_light(const Segments& segments, const Templates& templates,
                   const std::vector<int>& neighbours, Index row, Index col, float light) {
  float others = 0;
  for (const int neighbour : neighbours) others += templates.at(neighbour, row, col);
  if (others == 0 && segments.labels(row, col) == 0) return 0;
  float own = templates.at(0, row, col);
  // What no template explains goes to the pixel's owner.
  (segments.labels(row, col) == 0 ? own : others) += std::max(light - own - others, 0.F);
  return light * others / (own + others);
}

}  // namespace

Isolated isolate(const ImageView& pixels, const Noise& noise, const Segments& segments,
                 const Box& window, Random& random) {
  Isolated result{cut(pixels, window, kMissing)};
  const std::vector<int> neighbours =
      neighbours_in(segments, window.grown(kHalo) & Box::of(pixels));
  if (neighbours.empty()) return result;

  const Templates templates(segments);
  const Image near = near_neighbours(segments.labels, window);
  const Image light = cut(segments.smooth, window).max(segments.smooth_sigma);
  Image others = Image::Zero(window.rows, window.cols);
  const Box inside = window & Box::of(pixels);
  for (Index row = inside.top; row < inside.bottom(); ++row) {
    for (Index col = inside.left; col < inside.right(); ++col) {
      const Index i = (row - window.top) * window.cols + col - window.left;
      if (segments.labels(row, col) == Segments::kSky && near(i) == 0) continue;
      others(i) = others_light(segments, templates, neighbours, row, col, light(i));
    }
  }
  // A step in the shares would be sharper than the PSF, and would ring.
  const Image& share = result.share =
      (smoothed(Image(light - others)) / smoothed(light)).max(0.F).min(1.F);
  const Image lost = (1 - share.square()).sqrt();
  result.pixels *= share;
  if (noise.white()) {  // Most pixels need none, and drawing it is slow.
    for (Index i = 0; i < lost.size(); ++i)
      result.pixels(i) += lost(i) > 0 ? lost(i) * noise.sigma * random.normal() : 0;
  } else {
    result.pixels += lost * draw_noise(random, window.rows, window.cols, noise);
  }
  result.neighbour_light =
      ((light - others) * others).sum() / std::max(((light - others) * light).sum(), 1e-30F);
  return result;
}

}  // namespace skysharp::prepare
