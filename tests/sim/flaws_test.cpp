#include "sim/coadd.hpp"
#include "sim/detector.hpp"
#include "sim/psf_errors.hpp"
#include "sky/target.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

TEST(Detector, ShotNoiseHasPoissonsVarianceAndSkewness) {
  Random random(1, 1, Purpose::sky_noise);
  for (const double shot : {0.1, 1.}) {
    const Image deviations = sim::with_noise(random, Image::Constant(300, 300, 3), shot) - 3;
    EXPECT_NEAR(deviations.mean(), 0, 0.02);
    EXPECT_NEAR(deviations.square().mean() / (1 + 3 * shot), 1, 0.02);
    if (shot == 1) {
      EXPECT_NEAR(deviations.cube().mean(), 4, 0.3);
    }
  }
}

TEST(Coadd, KeepsTheFluxAndTheNoiseAndKnowsItsMeanPsf) {
  const Image star = Blob{48, 48, 2.5}.draw(96);
  for (int seed = 0; seed < 12; ++seed) {
    Random random(seed, 1, Purpose::object);
    const sim::Coadd coadd(random, 96, 1.1 + 0.1 * seed);
    EXPECT_NEAR(coadd.observe(random, 0 * star, 0).square().mean(), 1, 0.12) << seed;
    const Image seen = coadd.observe(random, 1e8F * star, 0) / 1e8F;
    EXPECT_NEAR(seen.sum(), 1, 0.15) << seed;
    EXPECT_LT(relative_error(cut(seen, Box::of(seen).resized(41, 41)),
                             coadd.psf(Blob{20, 20, 2.5}.draw(41), true)),
              0.3)
        << seed;
  }
}

TEST(PsfErrors, WidenAGaussianAndAliasAnUndersampledOne) {
  const sim::Sky star = sim::Sky::star(32, 16.4, 15.5);
  EXPECT_LT(relative_error(sim::blurred(star, Blob{10, 10, 2}.draw(21), {.size = 0.03}),
                           Blob{16.4, 15.5, 2.06}.draw(32)),
            0.003);
  const Image narrow = Blob{10, 10, 0.65}.draw(21);
  const Image sampled = Blob{16.4, 15.5, 0.65}.draw(32);
  EXPECT_LT(relative_error(sim::blurred(star, narrow, {.undersampled = true}), sampled),
            0.3 * relative_error(sim::blurred(star, narrow, {}), sampled));
}

TEST(SimulatedSky, IsSampledThroughTheTargetWithItsFlux) {
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed, 1, Purpose::object);
    const sim::Sky galaxy = sim::Sky::galaxy(random, 64, 31.7, 32.4, 0.5 + 0.25 * seed);
    EXPECT_NEAR(galaxy.through_target.sum(), 1, 0.004);
    EXPECT_GE(galaxy.through_target.minCoeff(), 0);
    const Image wider =
        math::inverse_fft(math::fft(galaxy.through_target), math::frequencies(64, 64)->gaussian(2));
    EXPECT_LT(relative_error(wider, galaxy.through(Blob{15, 15, 2}.blurred(kTargetSigma).draw(31))),
              0.005);
  }
}

}  // namespace
}  // namespace skysharp::testing
