#include "measure/moments.hpp"
#include "methods/encoding.hpp"
#include "methods/method.hpp"
#include "methods/profile_fit.hpp"
#include "models/model_file.hpp"
#include "sim/psf.hpp"
#include "sim/simulated_stamp.hpp"
#include "sim/sky.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

Image restored(const char* name, const Stamp& stamp) {
  const methods::Method method = methods::find_method(name);
  static const methods::Settings kSettings{
      .model = models::model_for(methods::find_method("sharpnet"), {})};
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  return method.make_restorer(kSettings)(likelihood).pixels * likelihood.sigma();
}

TEST(ProfileFit, RecoversAnEllipticalBulgeAndDisc) {
  const Blob disc{20.4, 18.7, 4 * 1.4, 4 / 1.4, 0.7};
  const Blob bulge{20.4, 18.7, 1.4, 1 / 1.4, 0.7};
  const auto through = [&](double sigma) -> Image {
    return 1e4F * (disc.blurred(sigma).draw(48) + bulge.blurred(sigma).draw(48));
  };
  const Stamp stamp{through(2), Blob{15, 15, 2}.draw(31), {1}};
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  const methods::Profile profile = methods::fit_profile(likelihood, 20, 19);
  EXPECT_LT(
      relative_error(likelihood.window_of(profile.spectrum, likelihood.frequencies().gaussian(1)),
                     through(1)),
      0.02);
}

TEST(Encoding, DecodingHasItsAdjoint) {
  const Stamp stamp{
      500 * Blob{12, 16, 3}.draw(24, 32) + noise(24, 32), Blob{7, 7, 1.5}.draw(15), {1}};
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  for (const char* name : {"sharpnet", "tikhonet"}) {
    const methods::Encoding encoding = methods::find_method(name).preprocessing->encode(likelihood);
    const Image output = noise(1, std::ssize(encoding.basis), 2);
    const Image gradient = noise(24, 32, 3);
    Image back(1, output.size());
    encoding.decode_adjoint(gradient, {back.data(), encoding.basis.size()});
    const Image forth = encoding.decode({output.data(), encoding.basis.size()}) - encoding.base;
    EXPECT_NEAR((forth * gradient).sum(), (output * back).sum(), 1e-4 * forth.matrix().norm())
        << name;
  }
}

TEST(Sharpnet, HalvesTikhonovsErrorOnSimulatedGalaxies) {
  double log_ratio = 0;
  for (int i = 0; i < 30; ++i) {
    Random random(99, i, Purpose::object);
    const Image psf = sim::draw_psf(random, 2, 6);
    const sim::SimulatedStamp scene = sim::draw_galaxy_stamp(random, 48, psf, 40);
    log_ratio += std::log(relative_error(restored("sharpnet", scene.stamp), scene.truth) /
                          relative_error(restored("tikhonov", scene.stamp), scene.truth)) /
                 30;
  }
  EXPECT_LT(log_ratio, std::log(0.5));
}

TEST(Sharpnet, BrightStarsKeepTheirFluxAndDoNotRing) {
  for (int i = 0; i < 8; ++i) {
    Random random(98, i, Purpose::object);
    const Image psf = sim::draw_psf(random, 2, 5);
    const sim::Sky star = sim::Sky::star(64, random.uniform(31, 33), random.uniform(31, 33));
    const float flux = 3000 / star.through(psf).matrix().norm();
    const Image result =
        restored("sharpnet", {flux * star.through(psf) + noise(64, 64, i), psf, {1}});
    const Image truth = flux * star.through_target;
    EXPECT_NEAR(result.sum() / flux, 1, 0.01) << i;
    Image around = result - truth;
    around.block<5, 5>(30, 30) = 0;
    EXPECT_LT(around.abs().maxCoeff(), 0.005 * truth.maxCoeff()) << i;
    EXPECT_GT(result.min(0.F).sum(), -0.02 * flux) << i;
  }
}

TEST(Sharpnet, AStarStaysAPointUnderAPsfThatIsALittleTooWide) {
  const Blob star{24.3, 23.6, 1.6};
  const Image result = restored(
      "sharpnet", {1e4F * star.draw(48) + noise(48, 48), Blob{12, 12, 1.65}.draw(25), {1}});
  EXPECT_LT(relative_error(result, 1e4F * Blob{star.row, star.col, kTargetSigma}.draw(48)), 0.1);
  EXPECT_GT(result.min(0.F).sum(), -200);
}

TEST(Sharpnet, AGaussianKeepsItsSize) {
  for (const double sigma : {1.5, 2.2, 3.1}) {
    const Blob galaxy{20.2, 19.7, sigma};
    const Image light = galaxy.blurred(1.5).draw(40);
    double size = 0;
    for (int i = 0; i < 20; ++i) {
      const Image result =
          restored("sharpnet", {100 / light.matrix().norm() * light + noise(40, 40, i),
                                Blob{12, 12, 1.5}.draw(25),
                                {1}});
      size += measure::adaptive_shape(result, measure::Aperture::central(result))->size / 20;
    }
    EXPECT_NEAR(size / std::hypot(sigma, kTargetSigma), 1, 0.02) << sigma;
  }
}

TEST(Sharpnet, InventsNothingInPureNoise) {
  Image fluxes(1, 100);
  for (int i = 0; i < 100; ++i)
    fluxes(i) = restored("sharpnet", {noise(32, 32, i), Blob{10, 10, 1.5}.draw(21), {1}}).sum();
  EXPECT_LT(std::abs(fluxes.mean()), 8);  // A quarter of the noise in a stamp's sum.
}

}  // namespace
}  // namespace skysharp::testing
