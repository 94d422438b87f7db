#include "sky/likelihood.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

const Blob kGalaxy{24.3, 23.6, 3, 2, 0.5};

Stamp clean_stamp(float flux, int seed = 1) {
  return {
      flux * kGalaxy.blurred(1.6).draw(48) + noise(48, 48, seed), Blob{12, 12, 1.6}.draw(25), {1}};
}

float error_of_filter(const Stamp& stamp, float flux) {
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  return relative_error(likelihood.sigma() * likelihood.apply(likelihood.filter(
                                                 Penalty::smooth, likelihood.cautious_lambda())),
                        flux * kGalaxy.blurred(kTargetSigma).draw(48));
}

TEST(NoiseModel, FindsNothingMoreInCleanData) {
  for (int seed = 0; seed < 20; ++seed) {
    const Stamp stamp = clean_stamp(std::pow(10.F, 2 + static_cast<float>(seed % 4)), seed);
    EXPECT_NEAR(Likelihood(stamp, Box::of(stamp.pixels)).sigma(), 1, 0.04) << seed;
  }
}

TEST(NoiseModel, MeasuresShotNoiseAndDoesNotTakeACosmicRayForIt) {
  const Image light = 3e4F * kGalaxy.blurred(1.6).draw(48);
  for (const float ray : {0.F, 100.F}) {
    float shot = 0;
    for (int seed = 0; seed < 20; ++seed) {
      Stamp stamp = clean_stamp(0);
      stamp.pixels = light + (1 + 0.2F * light).sqrt() * noise(48, 48, seed);
      stamp.pixels(20, 29) += ray;
      shot += Likelihood(stamp, Box::of(stamp.pixels)).noise().shot / 20;
    }
    // The ray has more power than all the shot noise together.
    EXPECT_NEAR(shot, 0.2, ray > 0 ? 0.12 : 0.02);
  }
}

TEST(NoiseModel, CountsPowerThatCannotHavePassedThePsf) {
  Stamp stamp = clean_stamp(1e4F);
  stamp.noise.sigma = 0.1F;
  EXPECT_NEAR(Likelihood(stamp, Box::of(stamp.pixels)).sigma(), 1, 0.15);
  EXPECT_LT(error_of_filter(stamp, 1e4F), 1.5 * error_of_filter(clean_stamp(1e4F), 1e4F));
}

TEST(Weights, ANoisyColumnCostsNoMoreThanAMissingOne) {
  Stamp noisy = clean_stamp(3000);
  noisy.pixels.col(22) += 100 * noise(48, 1, 2);
  const float undeclared = error_of_filter(noisy, 3000);
  noisy.variance = Image::Ones(48, 48);
  noisy.variance.col(22) = 1e4F;
  Stamp holed = clean_stamp(3000);
  holed.pixels.col(22) = kMissing;
  EXPECT_LT(error_of_filter(noisy, 3000), 1.05 * error_of_filter(holed, 3000));
  EXPECT_GT(undeclared, 3 * error_of_filter(noisy, 3000));
}

TEST(Weights, ShotNoiseLoosensNoPixelOfABrightCore) {
  const Image light = 1e5F * Blob{24, 24, 1}.draw(48) + 1e4F * kGalaxy.draw(48);
  EXPECT_TRUE(Weights(light + noise(48, 48), 1 + light).all_firm);
}

TEST(Target, AStarIsAPositivePointWhoseSumIsItsFlux) {
  for (const double phase : {0., 0.2, 0.5}) {
    Image star = Image::Zero(16, 16);
    add_through_target(star, 7, {8 + phase, 7 - phase});
    EXPECT_LT(relative_error(star, 7 * Blob{8 + phase, 7 - phase, kTargetSigma}.draw(16)), 1e-4);
    EXPECT_NEAR(star.sum(), 7, 7 * 0.004);
  }
  Image point = Image::Zero(16, 16);
  point(8, 7) = 1;
  const Image seen = math::inverse_fft(math::fft(point), target_of(16, 16)->sampled);
  EXPECT_LT(relative_error(seen, Blob{8, 7, kTargetSigma}.draw(16)), 0.004);
  EXPECT_GT(seen.minCoeff(), -1e-6);
}

}  // namespace
}  // namespace skysharp::testing
