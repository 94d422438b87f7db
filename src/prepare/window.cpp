#include "prepare/window.hpp"

#include <vector>

#include "prepare/blank_sky.hpp"

namespace skysharp::prepare {
namespace {

constexpr Index kSmallestWindow = 32;
/// Light starts where a block, or a square of four, passes the first threshold, and spreads
/// through squares that pass the second. Noise alone starts it in 1 of 100 stamps of 96 pixels.
constexpr float kStartSigmas = 4.4F;
constexpr float kSpreadSigmas = 2.3F;

}  // namespace

Box find_light(const ImageView& pixels, const Noise& noise) {
  const Box whole{0, 0, round_up(pixels.rows(), kBlock), round_up(pixels.cols(), kBlock)};
  Image means = block_means(pixels);
  if (whole != Box::of(pixels) || !all_finite(pixels)) {
    means = block_means(cut(Image(pixels.isFinite().select(pixels, 0)), whole));
  }
  means *= kBlock / noise.large_scale_sigma();
  const auto corner = [&](Index top, Index left) {
    return means.block(top, left, means.rows() - 1, means.cols() - 1);
  };
  Image squares = (corner(0, 0) + corner(0, 1) + corner(1, 0) + corner(1, 1)) / 2;

  Box light = Box::of(pixels).resized(2 * kBlock, 2 * kBlock);
  std::vector<std::pair<Index, Index>> pending;
  const auto reach = [&](Index row, Index col) {
    if (!Box::of(squares).contains(row, col) || squares(row, col) < kSpreadSigmas) return;
    squares(row, col) = 0;
    light = light | Box{row * kBlock, col * kBlock, 2 * kBlock, 2 * kBlock};
    pending.emplace_back(row, col);
  };
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {
      if (means(row, col) > kStartSigmas)
        light = light | Box{row * kBlock, col * kBlock, kBlock, kBlock}.grown(2);
      const bool central = Box::of(squares).resized(3, 3).contains(row, col);
      if (Box::of(squares).contains(row, col) && (central || squares(row, col) > kStartSigmas))
        reach(row, col);
    }
  }
  while (!pending.empty()) {
    const auto [row, col] = pending.back();
    pending.pop_back();
    for (const Index step : {-1, 1}) {
      reach(row + step, col);
      reach(row, col + step);
    }
  }
  return light;
}

Box window_around(const Box& light, Index margin, const Box& limits) {
  const auto size = [margin](Index lit, Index limit) {
    const Index needed = round_up(std::max(lit + 2 * margin, kSmallestWindow), kWindowGranularity);
    // A sliver is not worth leaving out.
    return needed + kWindowGranularity > limit ? round_up(limit, kWindowGranularity) : needed;
  };
  const auto place = [](Index start, Index length, Index first, Index limit) {
    return length > limit ? first - (length - limit) / 2
                          : std::clamp(start, first, first + limit - length);
  };
  Box window = light.resized(size(light.rows, limits.rows), size(light.cols, limits.cols));
  window.top = place(window.top, window.rows, limits.top, limits.rows);
  window.left = place(window.left, window.cols, limits.left, limits.cols);
  return window;
}

}  // namespace skysharp::prepare
