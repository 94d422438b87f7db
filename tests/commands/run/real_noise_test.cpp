// Fields whose noise is that of a real detector.

#include <fmt/format.h>

#include "core/random.hpp"
#include "io/files.hpp"
#include "math/statistics.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

/// Galaxies of one shape on a grid, in electrons.
class CountedField : public InFolder {
 protected:
  static constexpr Index kAcross = 12;
  static constexpr Index kCell = 48;

  /// The noise-free image, with galaxies of that SNR against the sky's noise.
  Image mean_counts(float sky, float snr) {
    const Image galaxy = Blob{24, 24, 2.6, 1.8, 0.4}.blurred(1.5).draw(kCell);
    flux_ = snr * std::sqrt(sky) / galaxy.matrix().norm();
    std::string catalog = "x,y\n";
    for (Index i = 0; i < kAcross * kAcross; ++i)
      catalog += fmt::format("{},{}\n", i % kAcross * kCell + 25, i / kAcross * kCell + 25);
    io::write_all("catalog.csv", catalog);
    write_image("psf.fits", Blob{12, 12, 1.5}.draw(25));
    return sky + flux_ * galaxy.replicate(kAcross, kAcross);
  }

  static Image counted(const Image& mean) {
    Random random(1, 1, Purpose::sky_noise);
    return mean.unaryExpr([&](float counts) {
      return static_cast<float>(std::poisson_distribution(static_cast<double>(counts))(random));
    });
  }

  static Results run_on(const Image& image, const std::string& options = "") {
    write_image("image.fits", image);
    succeed(
        "run --image image.fits --catalog catalog.csv --psf psf.fits --output out.h5 --overwrite " +
        options);
    return Results("out.h5");
  }

  static Image column(Results& results, const std::string& name) {
    return Image::Map(results.column<float>(name).data(), 1, kAcross * kAcross);
  }

  static double untrusted_share(Results& results) {
    const std::vector flags = results.column<Flags>("flags");
    return static_cast<double>(std::ranges::count_if(
               flags, [](Flags of_one) { return (of_one & bit(Flag::untrusted)) != 0; })) /
           static_cast<double>(flags.size());
  }

  /// The median error over the scatter of the identical galaxies.
  static float error_ratio(Results& results, const std::string& name) {
    const Image values = column(results, name);
    return math::median(column(results, name + "_error")) /
           std::sqrt((values - values.mean()).square().mean());
  }

  float flux_ = 0;
};

TEST_F(CountedField, ShotNoiseIsKnownFromAMapAGainOrTheData) {
  for (const float sky : {1.F, 100.F}) {
    const Image mean = mean_counts(sky, 300);
    write_image("variance.fits", mean);
    for (const char* options : {"", "--gain 1", "--weight variance.fits --weight-type variance"}) {
      SCOPED_TRACE(fmt::format("{} {}", sky, options));
      Results results = run_on(counted(mean), options);
      EXPECT_LT(untrusted_share(results), 0.03);
      EXPECT_NEAR(math::median(column(results, "chi2")), 1, 0.1);
      EXPECT_NEAR(math::median(column(results, "noise")) / std::sqrt(sky), 1, 0.05);
      EXPECT_NEAR(column(results, "flux").mean() / flux_, 1, 0.01);
      EXPECT_NEAR(error_ratio(results, "flux"), 1, 0.25);
      // The calibration holds for the median galaxy, and may be 40% off for any one.
      EXPECT_NEAR(error_ratio(results, "g1"), 1, 0.5);
    }
  }
}

TEST_F(CountedField, CosmicRaysAreStillCaughtInShotNoise) {
  const Image mean = mean_counts(10, 200);
  Image image = counted(mean);
  for (Index i = 0; i < kAcross * kAcross; ++i) {
    const Index row = i / kAcross * kCell + 21 + i % 7;
    const Index col = i % kAcross * kCell + 22 + i % 5;
    image(row, col) += 15 * std::sqrt(mean(row, col));
  }
  Results results = run_on(image);
  EXPECT_GT(untrusted_share(results), 0.9);
}

TEST_F(CountedField, ErrorsFollowTheLambdaThatWasUsed) {
  const Image image = counted(mean_counts(1000, 60));
  for (const char* multiplier : {"0.0003", "0.003", "0.03"}) {
    Results results = run_on(
        image,
        fmt::format("--method tikhonov --lambda-rule fixed --lambda-multiplier {}", multiplier));
    for (const char* name : {"size", "g1"})
      EXPECT_NEAR(error_ratio(results, name), 1, 0.3) << name << multiplier;
    EXPECT_LT(untrusted_share(results), 0.03) << multiplier;
    EXPECT_NEAR(math::median(column(results, "chi2")), 1, 0.1) << multiplier;
  }
}

TEST_F(CountedField, AStepInDepthThroughAGalaxyInventsNoLight) {
  const Image light = mean_counts(1, 50) - 1;
  Image variance = Image::Ones(kCell, kCell);
  for (const float ratio : {4.F, 100.F}) {
    variance.rightCols(kCell / 2 - 2) = ratio;
    const Image map = variance.replicate(kAcross, kAcross);
    write_image("variance.fits", map);
    Results results = run_on(light + map.sqrt() * noise(map.rows(), map.cols()),
                             "--weight variance.fits --weight-type variance --sky none");
    const Image fluxes = column(results, "flux");
    EXPECT_NEAR(fluxes.mean(), flux_,
                0.01 * flux_ + 3 * math::median(column(results, "flux_error")) / kAcross)
        << ratio;
    EXPECT_NEAR(error_ratio(results, "flux"), 1, 0.35) << ratio;
    // The filled side is too smooth, by less than the error that is quoted.
    EXPECT_NEAR(math::median(column(results, "size")), std::hypot(std::sqrt(2.6 * 1.8), 0.6),
                math::median(column(results, "size_error")))
        << ratio;
  }
}

TEST_F(CountedField, TheOutputRecordsWhatWasWrongWithThePsf) {
  const Image image = counted(mean_counts(1000, 100));
  const Image star = Blob{21.5, 17, 1.5}.draw(40);
  write_image("psf.fits", star + 0.01F * star.maxCoeff());
  Results results = run_on(image);
  EXPECT_NEAR(results.column("psf_shift_x")[0], 3, 0.02);
  EXPECT_NEAR(results.column("psf_shift_y")[0], -1.5, 0.02);
  EXPECT_NEAR(results.column("psf_sky")[0], 0.01, 1e-4);
  EXPECT_NEAR(math::median(column(results, "centroid_x") - column(results, "x")), 0, 0.03);
  EXPECT_NEAR(math::median(column(results, "restored_flux")) / flux_, 1, 0.03);
}

}  // namespace
}  // namespace skysharp::testing
