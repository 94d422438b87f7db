#include <fmt/format.h>

#include "commands/evaluate/quality.hpp"
#include "io/files.hpp"
#include "io/planes.hpp"
#include "math/complex_fft.hpp"
#include "sim/planet.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

Image first_plane(const Path& file) {
  const io::Planes frames({file});
  return frames.read(0, frames.size());
}

/// A sharp, lopsided core in a halo.
Image halo_psf(float core) {
  return core * (0.8F * Blob{20, 20, 1}.draw(41) + 0.2F * Blob{21, 22, 1}.draw(41)) +
         (1 - core) * Blob{20, 20, 7}.draw(41);
}

/// The middle of a larger scene, so that light enters from beyond the edges.
Image observe(const Image& scene, const Image& psf, const Box& frame) {
  const math::Spectrum transfer =
      math::transfer_function(psf / psf.sum(), scene.rows(), scene.cols());
  return cut(math::inverse_fft(math::fft(scene) * transfer), frame);
}

class Restore : public InFolder {
 protected:
  Restore() {
    Random random(3, 0, Purpose::object);
    scene = cut(sim::draw_planet(random, 112), {-40, -40, 192, 192});
    truth = cut(scene, frame);
    blurred = observe(scene, halo_psf(0.55F), frame);
    write_cube("pair.fits", {blurred + sky_noise(1), blurred + sky_noise(2)});
    write_image("psf.fits", halo_psf(0.55F));
  }

  [[nodiscard]] Image sky_noise(int seed) const { return 5 * noise(frame.rows, frame.cols, seed); }
  Image restore(const std::string& arguments, int ranks = 0) {
    const bool has_psf = arguments.find("--psf ") != std::string::npos;
    said = succeed("restore --output out.fits --overwrite " + arguments +
                       (has_psf ? "" : " --psf psf.fits") +
                       (arguments.find("--threads") == std::string::npos ? " --threads 1" : ""),
                   ranks);
    return first_plane("out.fits");
  }
  [[nodiscard]] double psnr(const Image& image) const {
    return commands::quality_of(image, truth).psnr;
  }
  static double keyword(const std::string& name) {
    return io::Planes({"out.fits"}).header().number(name).value_or(NAN);
  }

  Box frame{50, 30, 91, 127};
  Image scene, truth, blurred;
  std::string said;
};

TEST_F(Restore, EveryMethodSharpensAndKeepsTheFluxInAnyUnits) {
  Image holed = blurred + sky_noise(1);
  crop(holed, {40, 60, 2, 3}) = NAN;
  write_cube("tiny.fits", {1e-18F * holed, 1e-18F * (blurred + sky_noise(2))});
  for (const std::string method :
       {"auto", "rl", "awmle", "acmle", "mistral", "idac", "awmle --significance sigma,correlation",
        "acmle --significance correlation --finest wavelets"}) {
    const Image object = 1e18F * restore("tiny.fits --method " + method);
    EXPECT_GT(psnr(object), psnr(blurred) + 6) << method;
    EXPECT_NEAR(object.sum() / truth.sum(), 1, 0.02) << method;
  }
}

TEST_F(Restore, ThinsASingleFrameForTheCorrelationMask) {
  const Image object = restore("'pair.fits[*,*,2]' --method awmle --significance correlation");
  EXPECT_GT(psnr(object), psnr(blurred) + 6);
}

TEST_F(Restore, AutoFindsTheNoiseTheSkyAndTheHalo) {
  Random random(1, 0, Purpose::psf);
  const sim::AdaptiveOptics telescope(random);
  const auto star = [&](double strehl) { return telescope.expose(random, strehl, 1, 71)[0]; };
  const Image psf = star(0.5);
  write_image("psf.fits", psf);
  const Image light = observe(scene, psf, frame) + 200;
  write_image("one.fits", light + (16 + light / 4).sqrt() * noise(frame.rows, frame.cols));
  const double best = psnr(restore("one.fits --fixed-psf --sky 200 --read-noise 4 --gain 4"));
  for (const double strehl : {0.33, 0.65}) {
    write_image("wrong.fits", star(strehl));
    const double loss = best - psnr(restore("one.fits --psf wrong.fits --fixed-psf"));
    EXPECT_GT(psnr(restore("one.fits --psf wrong.fits")), best - loss / 3) << said;
    EXPECT_NEAR(keyword("SK_SKY"), 200, 1);
    EXPECT_NEAR(keyword("SK_GAIN"), 4, 1);
    EXPECT_NEAR(first_plane("out.fits[PSF]").maxCoeff() / psf.maxCoeff(), 1, 0.1);
  }
}

TEST_F(Restore, MistralMendsAWrongPsfAsFarAsItsCalibratorsDiffer) {
  write_image("wrong.fits", halo_psf(0.35F));
  const double fixed = psnr(restore("pair.fits --method mistral --psf wrong.fits --fixed-psf"));
  EXPECT_GT(psnr(restore("pair.fits --method mistral --psf wrong.fits")), fixed + 1);
  write_cube("varied.fits", {halo_psf(0.25F), halo_psf(0.45F)});
  EXPECT_GT(psnr(restore("pair.fits --method mistral --psf varied.fits")), fixed + 1);
  write_cube("steady.fits", {halo_psf(0.35F), halo_psf(0.35F)});
  EXPECT_NEAR(psnr(restore("pair.fits --method mistral --psf steady.fits")), fixed, 0.3);
}

TEST_F(Restore, IdacTellsTheFramesApartAndUsesAModulus) {
  write_cube("two.fits", {observe(scene, halo_psf(0.45F), frame) + sky_noise(1),
                          observe(scene, halo_psf(0.65F), frame) + sky_noise(2)});
  const double without = psnr(restore("two.fits --method idac --iterations 40"));
  EXPECT_GT(first_plane("out.fits[PSF][*,*,2]").maxCoeff(),
            1.2 * first_plane("out.fits[PSF][*,*,1]").maxCoeff());
  const Image modulus =
      std::sqrt(static_cast<float>(truth.size())) *
      math::ComplexFft(frame.rows, frame.cols).forward(truth.cast<std::complex<float>>()).abs();
  write_image("modulus.fits", cut(modulus.replicate(2, 2).eval(),
                                  Box::around(frame.rows, frame.cols, frame.rows, frame.cols)));
  EXPECT_GT(psnr(restore("two.fits --method idac --iterations 40 --modulus modulus.fits")),
            without + 1);
}

TEST_F(Restore, AFullFrameKeepsItsPsfAndDoesNotWrap) {
  // The brightest corner has four times the light of the darkest.
  const Image ramp = outer(axis(192, 100, 4), axis(192, 0.5, 0.005));
  write_image("full.fits", observe(ramp, halo_psf(0.55F), frame) + sky_noise(1) / 5);
  for (const std::string method : {"rl", "awmle", "auto"}) {
    const Image object = restore("full.fits --method " + method);
    EXPECT_LT((object / cut(ramp, frame) - 1).abs().maxCoeff(), 0.1) << method;
  }
  EXPECT_THAT(said, HasSubstr("the PSF is left alone"));
}

TEST_F(Restore, IgnoresMaskedPixelsAndKeepsTheHeader) {
  const double unmasked = psnr(restore("'pair.fits[*,*,1]' --method rl --iterations 40"));
  Image mask = 0 * truth;
  mask.col(70) = 1;
  write_image("mask.fits", mask);
  write_image("one.fits", blurred + sky_noise(1) + 1e6F * mask,
              {"CRVAL1  = 150.25", "OBJECT  = 'Saturn'"});
  const Image object =
      restore("one.fits --mask mask.fits --method rl --iterations 40 --snapshots 20");
  EXPECT_NEAR(psnr(object), unmasked, 0.2);
  EXPECT_EQ(keyword("CRVAL1"), 150.25);
  EXPECT_EQ(io::Planes({"out.fits"}).header().text("OBJECT"), "Saturn");
  EXPECT_EQ(relative_error(first_plane("out.snapshots.fits[ITER40]"), object), 0);
}

TEST_F(Restore, RanksAndThreadsChangeNoBit) {
  write_image("wrong.fits", halo_psf(0.4F));
  for (const std::string method :
       {"auto", "rl", "awmle --scales 5 --significance correlation,sigma", "mistral"}) {
    const std::string arguments = "pair.fits --psf wrong.fits --iterations 2 --method " + method;
    const Image alone = restore(arguments + " --threads 2");
    EXPECT_EQ(relative_error(restore(arguments, 3), alone), 0) << method;
  }
  // The last of five ranks has no rows.
  write_image("strip.fits", crop(blurred, {35, 0, 20, 127}));
  write_image("small.fits", Blob{2, 2, 1}.draw(5));
  const std::string arguments = "strip.fits --psf small.fits --iterations 1 --method mistral";
  EXPECT_EQ(relative_error(restore(arguments, 5), restore(arguments)), 0);
}

TEST_F(Restore, SharesOutAList) {
  write_image("one.fits", blurred + sky_noise(1));
  create_directory(Path("folder"));
  succeed("restore pair.fits one.fits --psf psf.fits --method rl --output folder", 2);
  for (const std::string name : {"pair.fits", "one.fits"})
    EXPECT_EQ(relative_error(first_plane("folder/" + name), restore(name + " --method rl")), 0);
}

TEST_F(Restore, RefusesBadInput) {
  write_image("zero.fits", 0 * truth);
  write_image("negative.fits", -halo_psf(0.5F));
  write_image("large.fits", Blob{50, 50, 2}.draw(101));
  write_image("nan.fits", NAN * truth);
  const auto expect_refusal = [](const std::string& arguments, const std::string& cause,
                                 int ranks = 0) {
    const Finished finished = skysharp("restore --output out.fits " + arguments, ranks);
    EXPECT_EQ(finished.status, 2) << arguments;
    EXPECT_THAT(finished.output, HasSubstr(cause));
    EXPECT_FALSE(exists(Path("out.fits")));
  };
  expect_refusal("pair.fits --psf zero.fits", "zero.fits: the PSF is empty");
  expect_refusal("pair.fits --psf negative.fits", "negative");
  expect_refusal("pair.fits --psf large.fits", "the PSF is larger");
  expect_refusal("pair.fits large.fits --psf psf.fits", "the frames before it");
  expect_refusal("pair.fits --psf psf.fits --mask large.fits", "the mask differs in size");
  expect_refusal("pair.fits --psf psf.fits --significance sigma,", "significance must be");
  expect_refusal("zero.fits --psf psf.fits --method idac", "idac needs several");
  expect_refusal("zero.fits --psf psf.fits", "is blank");
  expect_refusal("nan.fits --psf psf.fits", "nan.fits: has no pixel that is finite", 2);
}

TEST_F(Restore, ASimulatedPlanetIsRestoredAndScored) {
  succeed("simulate --kind planet --planet-size 128 --gain 2 --output sim");
  succeed("restore sim/run.toml --output out.fits --threads 1");
  truth = first_plane("sim/truth.fits");
  const double score = psnr(first_plane("out.fits"));
  EXPECT_GT(score, psnr(first_plane("sim/observed.fits")) + 6);
  EXPECT_THAT(succeed("evaluate out.fits --truth sim/truth.fits --maps maps.fits"),
              HasSubstr(fmt::format("{:.2f}", score)));
  EXPECT_LT(relative_error(first_plane("maps.fits[SQUARED_ERROR]"),
                           (first_plane("out.fits") - truth).square()),
            1e-6);
}

}  // namespace
}  // namespace skysharp::testing
