#include "prepare/tile.hpp"

#include <array>
#include <cmath>
#include <map>

#include "math/statistics.hpp"
#include "prepare/background.hpp"
#include "prepare/noise.hpp"
#include "prepare/noise_map.hpp"
#include "prepare/padding.hpp"
#include "prepare/rescaling.hpp"

namespace skysharp::prepare {

void apply_weights(Observation& tile, Image map, const std::string& type) {
  /// A pixel this many times noisier than the quietest is how some maps mark a bad one.
  constexpr float kUselessNoise = 1e4F;
  constexpr Index kSmallMap = 20000;
  if (type == "variance") map = map.sqrt();
  if (type == "invvar" || type == "relative") map = map.sqrt().inverse();
  // Bad pixels may be most of a tile, so the good ones are found from the quietest.
  const Index step = map.size() > kSmallMap ? 7 : 1;
  const Image sample =
      map(Eigen::seq(0, map.rows() - 1, step), Eigen::seq(0, map.cols() - 1, step));
  const float quiet = math::quantile((sample > 0).select(sample, kMissing), 0.002);
  map *= 1 / quiet;
  if (type != "relative") tile.declared_sigma = quiet;
  for (Index i = 0; i < map.size(); ++i) {
    const bool usable = map(i) > 0 && map(i) < kUselessNoise;
    tile.pixels(i) = usable ? tile.pixels(i) : kMissing;
  }
  tile.relative_sigma = std::move(map);
}

void apply_saturation(Observation& tile, float level) {
  if (!(level > 0 && largest_magnitude(tile.pixels) >= level)) return;
  tile.saturated = tile.pixels >= level;
  tile.pixels = tile.saturated.select(kMissing, tile.pixels);
}

void prepare_tile(Observation& tile, const Image& given_sky, Index sky_cell) {
  discard_padding(tile.pixels);
  tile.unit = rescale(tile.pixels);
  tile.declared_sigma /= static_cast<float>(tile.unit);
  if (given_sky.size() > 0) {
    tile.sky = given_sky / static_cast<float>(tile.unit);
  } else if (sky_cell > 0) {
    tile.sky = estimate_background(tile.pixels, sky_cell);
  }
  if (tile.sky.size() > 0) tile.pixels -= tile.sky;

  if (tile.relative_sigma.size() == 0) tile.relative_sigma = measure_relative_sigma(tile.pixels);
  measure_noise(tile);
}

void measure_noise(Observation& tile) {
  // This many pixels give the noise to 0.3%.
  constexpr Index kSampleSide = 320;
  const Box whole = Box::of(tile.pixels);
  for (const Box& sample : {whole.resized(kSampleSide, kSampleSide) & whole, whole}) {
    tile.noise =
        tile.relative_sigma.size() > 0
            ? estimate_noise(Image(crop(tile.pixels, sample) / crop(tile.relative_sigma, sample)))
            : estimate_noise(crop(tile.pixels, sample));
    if (std::isfinite(tile.noise.sky)) return;
  }
  if (std::isfinite(tile.declared_sigma)) tile.noise.noise.sigma = tile.declared_sigma;
}

float noise_over_declared(const Observation& tile) {
  if (!std::isfinite(tile.declared_sigma) || !std::isfinite(tile.noise.sky)) return kMissing;
  // A coadd's map may describe either a single pixel or sums of many.
  const Noise& noise = tile.noise.noise;
  return std::clamp(tile.declared_sigma, noise.sigma,
                    std::max(noise.sigma, noise.large_scale_sigma())) /
         tile.declared_sigma;
}

Positions without_duplicates(const Positions& positions, const Box& box) {
  Positions kept;
  std::multimap<Index, Eigen::Vector2d> by_pixel;
  const Index stride = box.cols + 2;
  for (const Eigen::Vector2d& at : positions) {
    const Index pixel = nearest_pixel(at.y()) * stride + nearest_pixel(at.x());
    const auto close = [&](const auto& other) { return (other.second - at).norm() <= 1; };
    if (std::ranges::none_of(std::array{pixel - stride, pixel, pixel + stride}, [&](Index centre) {
          return std::any_of(by_pixel.lower_bound(centre - 1), by_pixel.upper_bound(centre + 1),
                             close);
        })) {
      by_pixel.emplace(pixel, kept.emplace_back(at));
    }
  }
  return kept;
}

}  // namespace skysharp::prepare
