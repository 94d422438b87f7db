#include "shear/metacalibration.hpp"

#include "math/fft.hpp"
#include "math/noise.hpp"
#include "measure/moments.hpp"
#include "psf/stellar_locus.hpp"
#include "shear/statistics.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

constexpr Index kSize = 32;

Image gaussian(const Eigen::Matrix2d& covariance) {
  return Blob::of(16, 16, covariance).draw(kSize);
}

const Eigen::Matrix2d kPsf{{2.9, 0.3}, {0.3, 2.2}};
const Image kNothing = Image::Zero(kSize, kSize);

TEST(Metacalibration, AnAddedShearIsWhatATrueOneGives) {
  const Eigen::Matrix2d galaxy{{4, -1}, {-1, 2.5}};
  const auto versions = [&](double g1, double g2) {
    const Eigen::Matrix2d lens{{1 + g1, g2}, {g2, 1 - g1}};
    return shear::Metacalibration({gaussian(lens * galaxy * lens + kPsf), gaussian(kPsf), {1}},
                                  kNothing, false);
  };
  for (const auto& [g1, g2] : {std::pair(0.01F, 0.F), {0.F, 0.01F}}) {
    const Image added =
        versions(0, 0).sheared(g1, g2).pixels - versions(0, 0).sheared(-g1, -g2).pixels;
    const Image real =
        versions(g1, g2).sheared(0, 0).pixels - versions(-g1, -g2).sheared(0, 0).pixels;
    EXPECT_LT(relative_error(added, real), 1e-3);
  }
}

TEST(Metacalibration, DoesNotShearTheEdgeOfTheWindow) {
  const shear::Metacalibration flat({kNothing + 1, gaussian(kPsf), {1}}, kNothing, false);
  // A sheared edge would add 1% to each row, and take it from each column.
  const Image change = flat.sheared(0.01F, 0).pixels - flat.sheared(0, 0).pixels;
  EXPECT_NEAR(change.row(kSize / 2).mean(), 0, 0.002);
}

TEST(Metacalibration, AStarBecomesTheNewPsfWhichHasNoEllipticity) {
  for (const bool turned : {false, true}) {
    const Stamp star =
        shear::Metacalibration({gaussian(kPsf), gaussian(kPsf), {1}}, kNothing, turned)
            .sheared(0.01F, 0.01F);
    EXPECT_LT(relative_error(star.pixels, cut(star.psf, Box::of(star.psf).resized(kSize, kSize))),
              1e-4);
    EXPECT_NEAR(star.psf.sum(), 1, 1e-4);
    EXPECT_LT(std::abs(measure::weighted_ellipticity(star.pixels, {16, 16, 2})), 1e-5);
  }
}

TEST(Metacalibration, LeavesWhiteNoiseThatAShearDoesNotStretch) {
  Image whitener = Image::Zero(3, 3);
  whitener.row(1) << -0.4F, 1, 0;
  const auto held_frequencies = math::frequencies(kSize, kSize);
  const math::Frequencies& frequencies = *held_frequencies;
  const Image along_x = (frequencies.squared < 0.04F).cast<float>().rowwise() *
                        frequencies.across.square().transpose();
  const Image along_y =
      (frequencies.squared < 0.04F).cast<float>().colwise() * frequencies.down.square();
  Image middle = Blob{16, 16, 6}.draw(kSize);  // The mirrored edges have other noise.
  middle /= middle.matrix().norm();
  for (const Noise& noise : {Noise{2}, Noise{2, whitener}}) {
    Random random(1, 0, Purpose::sky_noise);
    const auto draw = [&] { return draw_noise(random, kSize, kSize, noise); };
    constexpr int kDraws = 1000;
    Eigen::Array22f power = Eigen::Array22f::Zero();  // Unsheared and sheared, along x and y.
    for (int i = 0; i < kDraws; ++i) {
      const shear::Metacalibration versions({draw(), gaussian(kPsf), noise}, draw(), false);
      for (const int step : {0, 1}) {
        const Stamp seen = versions.sheared(0.01F * static_cast<float>(step), 0);
        const Image modes = math::fft(middle * seen.pixels / seen.noise.sigma).abs2() / kDraws;
        power(step, 0) += (modes * along_x).sum() / along_x.sum();
        power(step, 1) += (modes * along_y).sum() / along_y.sum();
      }
    }
    EXPECT_NEAR(power(0, 0), 1, 0.04);
    EXPECT_NEAR(power(0, 1), 1, 0.04);
    EXPECT_NEAR(power(1, 0) - power(0, 0), power(1, 1) - power(0, 1), 0.005);
  }
}

TEST(ShearStatistics, RecoverAKnownBiasUnderACut) {
  // The cut keeps the objects that a shear g1 makes "brighter", which alone would give m = 0.3.
  Random random(1, 0, Purpose::object);
  shear::ShearStatistics statistics(50);
  for (int i = 0; i < 200'000; ++i) {
    const Eigen::Vector2d truth(i % 2 == 0 ? 0.1 : -0.1, 0);
    const Eigen::Vector2d psf_g(random.uniform(-0.05, 0.05), 0.02);
    const Eigen::Vector2d shape(0.2 * random.normal(), 0.2 * random.normal());
    const double brightness = random.uniform(-1, 1);
    const auto weight = [&](double g1) { return brightness + 7.5 * shape[0] * g1 > 0 ? 1. : 0.; };
    statistics.add(i % 50, {0.5 * (shape + truth + 0.2 * psf_g),
                            0.5 * Eigen::Matrix2d::Identity(),
                            weight(truth[0]),
                            {(weight(truth[0] + 0.05) - weight(truth[0] - 0.05)) / 0.1, 0},
                            psf_g,
                            truth});
  }
  const shear::ShearSummary summary = statistics.summary();
  EXPECT_NEAR(summary.response[0].value, 0.5, 1e-9);
  EXPECT_NEAR(summary.selection_response[0].value, 0.15, 0.01);
  EXPECT_NEAR(summary.m[0].value, 0, 0.025);
  EXPECT_NEAR(summary.leakage[0].value, 0.2 / 1.3, 0.05);
  EXPECT_NEAR(summary.c[1].value, 0.004, 0.002);
  EXPECT_NEAR(summary.shear[1].error / (0.2 / std::sqrt(100'000)), 1, 0.25);
  EXPECT_TRUE(std::isnan(summary.m[1].value) && std::isnan(summary.leakage[1].value));
}

TEST(StellarLocus, StandsOutFromGalaxiesOfEverySize) {
  Random random(1, 0, Purpose::object);
  std::vector<psf::StarCandidate> objects;
  const auto add = [&](double ratio) {
    const double snr = random.log_uniform(50, 1000);
    objects.push_back(
        {static_cast<float>(ratio * (1 + 1.5 * random.normal() / snr)), static_cast<float>(snr)});
  };
  for (int i = 0; i < 300; ++i) add(random.uniform(1.1, 2.5));
  EXPECT_EQ(psf::find_stars(objects).stars, 0);
  for (int i = 0; i < 30; ++i) add(1.1);
  EXPECT_NEAR(psf::find_stars(objects).size_ratio, 1.1, 0.01);

  objects.resize(300);
  for (int i = 0; i < 30; ++i) add(random.uniform(0.7, 0.9));
  EXPECT_NEAR(psf::find_stars(objects).size_ratio, 0.8, 0.03);
}

}  // namespace
}  // namespace skysharp::testing
