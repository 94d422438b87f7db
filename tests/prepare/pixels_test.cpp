// The noise, the sky, the window and the neighbours.

#include "math/fft.hpp"
#include "prepare/background.hpp"
#include "prepare/deblending.hpp"
#include "prepare/detection.hpp"
#include "prepare/noise.hpp"
#include "prepare/noise_map.hpp"
#include "prepare/tile.hpp"
#include "prepare/window.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

TEST(NoiseEstimate, IgnoresAGalaxyAndPadding) {
  Image stamp = 3 * noise(96, 96) + 1e5F * Blob{48, 48, 6}.draw(96);
  stamp.leftCols(24) = 0;
  const NoiseEstimate estimate = prepare::estimate_noise(stamp);
  EXPECT_TRUE(estimate.noise.white());
  EXPECT_NEAR(estimate.noise.sigma, 3, 0.1);
  EXPECT_NEAR(estimate.sky, 0, 0.2);
  EXPECT_NEAR(prepare::wavelet_sigma(stamp), 3, 0.25);
}

TEST(NoiseEstimate, UsesWaveletsWhereThereIsNoSky) {
  const NoiseEstimate estimate =
      prepare::estimate_noise(Image(noise(64, 64) + 1e6F * Blob{32, 32, 14}.draw(64)));
  EXPECT_TRUE(std::isnan(estimate.sky));
  EXPECT_NEAR(estimate.noise.sigma, 1, 0.1);
}

TEST(NoiseEstimate, WhitensResampledNoise) {
  const Image kernel = outer(Eigen::Array3f(0.15F, 0.7F, 0.15F), Eigen::Array3f(0.3F, 0.7F, 0));
  const Image field =
      math::inverse_fft(math::fft(noise(128, 128)) * math::transfer_function(kernel, 128, 128));
  const Noise found = prepare::estimate_noise(field).noise;
  ASSERT_FALSE(found.white());
  EXPECT_NEAR(found.sigma / kernel.matrix().norm(), 1, 0.03);
  EXPECT_NEAR(found.large_scale_sigma(), 1, 0.1);
  const Image flattened =
      (math::transfer_function(kernel, 32, 32) * math::transfer_function(found.whitener, 32, 32))
          .abs() /
      found.sigma;
  EXPECT_LT(std::sqrt((flattened - 1).square().mean()), 0.08);
}

TEST(NoiseMap, IsEmptyForEvenNoiseAndFollowsAStepInDepth) {
  const Image objects = 5e4F * Blob{100, 120, 6}.draw(320) + 2e4F * Blob{250, 250, 2}.draw(320);
  EXPECT_EQ(prepare::measure_relative_sigma(Image(objects + noise(320, 320))).size(), 0);
  Image sigma = Image::Ones(320, 320);
  sigma.rightCols(96) = 2;
  const Image ratio =
      prepare::measure_relative_sigma(Image(objects + sigma * noise(320, 320))) / sigma;
  EXPECT_NEAR(ratio.leftCols(200).mean(), 1, 0.03);
  EXPECT_NEAR(ratio.rightCols(72).mean(), 1, 0.03);
  EXPECT_LT((ratio.leftCols(200) - 1).abs().maxCoeff(), 0.1);
}

#ifdef SKYSHARP_HAS_SEP
TEST(Detection, FindsNoMoreInCorrelatedNoiseThanInWhite) {
  const Image kernel = Blob{4, 4, 1.2}.draw(9);
  Observation tile{
      {0, 0, 400, 400},
      math::inverse_fft(math::fft(noise(400, 400)) * math::transfer_function(kernel, 400, 400)) +
          150 * Blob{200, 100, 2.5}.draw(400)};
  prepare::prepare_tile(tile, {}, 64);
  const Positions found = prepare::detect(tile, 1.5, "tile");
  EXPECT_LE(found.size(), 2);
  EXPECT_TRUE(std::ranges::any_of(
      found, [](const auto& at) { return (at - Eigen::Vector2d(101, 201)).norm() < 1; }));
}
#endif

TEST(Background, FollowsASlopeUnderObjectsAndHoles) {
  const Image sky = 100 + outer(axis(400, 0, 0.01), Eigen::ArrayXf::Ones(500)) +
                    outer(Eigen::ArrayXf::Ones(400), axis(500, 0, -0.004));
  Image image = sky + noise(400, 500) + 5e4F * Blob{200, 220, 10}.draw(400, 500);
  crop(image, {70, 300, 60, 70}) = kMissing;
  const Image error = prepare::estimate_background(image, 64) - sky;
  EXPECT_LT(std::abs(error.mean()), 0.02);
  EXPECT_LT(error.abs().maxCoeff(), 0.3);
}

TEST(Window, GrowsWithTheLightAndStaysInTheStamp) {
  const auto window = [](const Image& light) {
    return prepare::window_around(prepare::find_light(Image(light + noise(96, 96)), {1}), 2,
                                  Box::of(light));
  };
  EXPECT_EQ(window(300 * Blob{48, 48, 2}.draw(96)).area(), 32 * 32);
  EXPECT_TRUE(window(1e4F * Blob{48, 48, 9}.draw(96)).contains({26, 26, 44, 44}));
  const Box cornered = window(300 * Blob{4, 90, 2}.draw(96));
  EXPECT_TRUE(cornered.contains({0, 84, 10, 12}));
  EXPECT_TRUE(Box({0, 0, 96, 96}).contains(cornered));
}

prepare::Isolated isolated(const Image& scene, const std::vector<prepare::Point>& catalogued) {
  Random random(1, 1, Purpose::filling);
  const Image pixels = scene + noise(64, 64);
  return prepare::isolate(pixels, {1}, prepare::segment(pixels, {1}, catalogued), Box::of(pixels),
                          random);
}

TEST(Deblending, RemovesACloseNeighbourAndAnUncataloguedOne) {
  const Image target = 3000 * Blob{32, 32, 3}.draw(64);
  const Image others = 6000 * Blob{35, 41, 2.5}.draw(64) + 2000 * Blob{10, 12, 2}.draw(64);
  const prepare::Isolated result = isolated(target + others, {{32, 32}, {35, 41}});
  EXPECT_NEAR(result.pixels.sum(), 3000, 200);
  EXPECT_LT(std::sqrt((result.pixels - target).square().mean()), 1.15);
  EXPECT_GT(result.neighbour_light, 0.03);
}

TEST(Deblending, LeavesAGalaxyItsOwnKnots) {
  const Image galaxy = 8000 * Blob{32, 32, 6}.draw(64) + 400 * Blob{38, 38, 1.5}.draw(64);
  const prepare::Isolated result = isolated(galaxy, {{32, 32}});
  EXPECT_TRUE((result.pixels == galaxy + noise(64, 64)).all());
  EXPECT_EQ(result.neighbour_light, 0);
}

}  // namespace
}  // namespace skysharp::testing
