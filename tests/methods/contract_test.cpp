// What every method must do, checked through the program.

#include <fmt/format.h>

#include "io/planes.hpp"
#include "math/fft.hpp"
#include "math/resampling.hpp"
#include "math/statistics.hpp"
#include "methods/method.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

constexpr double kPsfSigma = 1.3;
constexpr float kFlux = 3000;

class Contract : public InFolder, public ::testing::WithParamInterface<const char*> {
 protected:
  Results restore(const std::vector<Image>& stamps, const Image& psf,
                  const std::string& options = "") {
    write_cube("stamps.fits", stamps);
    write_image("psf.fits", psf);
    const std::string output = fmt::format("out{}.h5", runs_++);
    succeed(fmt::format("run --stamps stamps.fits --psf psf.fits --method {} --output {} {}",
                        GetParam(), output, options));
    return Results(output);
  }

  static Image observe(const Blob& galaxy, Index rows, Index cols, int seed = 1) {
    return kFlux * galaxy.blurred(kPsfSigma).draw(rows, cols) + noise(rows, cols, seed);
  }
  static Image truth(const Blob& galaxy, Index rows, Index cols) {
    return kFlux * galaxy.blurred(kTargetSigma).draw(rows, cols);
  }

  Image psf_ = Blob{10, 10, kPsfSigma}.draw(21);
  Blob galaxy_{24.3, 23.6, 2.4, 1.6, 0.5};

 private:
  int runs_ = 0;
};

TEST_P(Contract, UndoesAnAsymmetricPsfOfEvenSizeWithoutRecentringIt) {
  const Image psf =
      7 * (0.7F * Blob{12, 12, kPsfSigma}.draw(24) + 0.3F * Blob{14, 9, kPsfSigma}.draw(24));
  Blob echo = galaxy_;
  echo.row += 2;
  echo.col -= 3;
  const Image blurred =
      0.7F * galaxy_.blurred(kPsfSigma).draw(48) + 0.3F * echo.blurred(kPsfSigma).draw(48);
  Results results = restore({kFlux * blurred + noise(48, 48)}, psf);
  EXPECT_LT(relative_error(results.stamp(0), truth(galaxy_, 48, 48)), 0.12);
  EXPECT_NEAR(results.column("centroid_x")[0], galaxy_.col + 1, 0.05);
  EXPECT_NEAR(results.column("centroid_y")[0], galaxy_.row + 1, 0.05);
  EXPECT_NEAR(results.column("flux")[0], kFlux, 0.03 * kFlux);
  EXPECT_NEAR(results.column("g1")[0], 0.2 * std::cos(1.), 0.03);
  EXPECT_NEAR(results.column("g2")[0], 0.2 * std::sin(1.), 0.03);
  EXPECT_NEAR(results.column("snr")[0], kFlux * blurred.matrix().norm(), 20);
  EXPECT_NEAR(results.column("noise")[0], 1, 0.06);
  EXPECT_NEAR(results.column("chi2")[0], 1, 0.2);
}

TEST_P(Contract, FindsAnOffCentreSourceInAnOddRectangle) {
  const Blob source{13.4, 70.2, 2.2, 1.8};
  Results results = restore({observe(source, 53, 91)}, psf_);
  EXPECT_LT(relative_error(results.stamp(0), truth(source, 53, 91)), 0.12);
  EXPECT_NEAR(results.column("centroid_x")[0], source.col + 1, 0.05);
}

TEST_P(Contract, LightAcrossTheEdgeNeitherWrapsNorRings) {
  const Blob source{20, 1.5, 3};
  const Image restored =
      restore({observe(source, 40, 40)}, Blob{32, 32, kPsfSigma}.draw(65)).stamp(0);
  EXPECT_LT(relative_error(restored, truth(source, 40, 40)), 0.15);
  EXPECT_LT(restored.rightCols(8).abs().maxCoeff(), 0.04 * restored.maxCoeff());
}

TEST_P(Contract, ScalesWithTheImagesUnits) {
  const Image stamp = observe(galaxy_, 48, 48);
  Results results = restore({stamp, stamp * 1e-20F, stamp * 1e9F, stamp * 0x1p-60F, stamp + 500},
                            psf_, "--precision f32");
  EXPECT_LT(relative_error(results.stamp(1) * 1e20F, results.stamp(0)), 1e-4);
  EXPECT_LT(relative_error(results.stamp(2) * 1e-9F, results.stamp(0)), 1e-4);
  EXPECT_EQ(relative_error(results.stamp(3) * 0x1p60F, results.stamp(0)), 0);
  EXPECT_LT(relative_error(results.stamp(4), results.stamp(0)), 0.01);
  EXPECT_NEAR(results.column("flux")[1] * 1e20 / results.column("flux")[0], 1, 1e-4);
  EXPECT_NEAR(results.column("sky")[4], 500, 0.1);
}

TEST_P(Contract, FillsHolesAndFlagsHopelessStamps) {
  Image holed = observe(galaxy_, 48, 48);
  holed.col(24) = kMissing;
  holed(22, 22) = std::numeric_limits<float>::infinity();
  Results results = restore({holed, Image::Constant(48, 48, kMissing), Image::Zero(48, 48)}, psf_);
  EXPECT_LT(relative_error(results.stamp(0), truth(galaxy_, 48, 48)), 0.12);
  EXPECT_THAT(results.column<Flags>("flags"),
              ::testing::ElementsAre(bit(Flag::masked), bit(Flag::no_data), bit(Flag::no_noise)));
  EXPECT_TRUE(results.stamp(1).isNaN().all());
  EXPECT_TRUE(std::isnan(results.column("flux")[1]));
}

TEST_P(Contract, ACosmicRayDoesNotBlowUpTheNoise) {
  Image struck = observe(galaxy_, 48, 48);
  struck(16, 32) += 200;
  Image restored = restore({struck}, psf_).stamp(0);
  crop(restored, Box::around(16, 32, 9, 9)) = 0;  // The ray itself is kept, as if it were a star.
  EXPECT_LT(relative_error(restored, truth(galaxy_, 48, 48)), 0.3);
}

TEST_P(Contract, ABrightGalaxyOnEnlargedPixelsGetsNoStripes) {
  // The exposure's pixels are three times as wide, and the PSF is their mean effect.
  const auto enlarged = [](const Image& pixels, Index size, double first) -> Image {
    const Eigen::MatrixXf linear = math::interpolation_matrix(
        size, first, 1. / 3, pixels.rows(),
        [](double offset) { return std::max(1 - std::abs(offset), 0.); });
    return (linear * pixels.matrix() * linear.transpose()).array() / 9;
  };
  const Blob galaxy{48.6, 47.2, 3.5, 2.5, 0.5};
  const Blob seen = galaxy.blurred(2);
  const Image exposure =
      3e4F * Blob{seen.row / 3, seen.col / 3, seen.major / 3, seen.minor / 3, seen.angle}.draw(33) +
      noise(33, 33);
  const Eigen::ArrayXf triangle = (3 - axis(5, -2).abs()) / 9;
  const Image psf = math::inverse_fft(math::fft(Blob{16, 16, 2}.draw(32)) *
                                      math::transfer_function(outer(triangle, triangle), 32, 32));
  const Image restored = restore({enlarged(exposure, 96, 0)}, psf).stamp(0);
  EXPECT_LT(relative_error(restored, 3e4F * galaxy.blurred(kTargetSigma).draw(96)), 0.15);
  EXPECT_GT(restored.min(0.F).sum(), -0.1 * 3e4);
}

TEST_P(Contract, ReachesAWiderTarget) {
  const Image restored = restore({observe(galaxy_, 48, 48)}, psf_, "--target-fwhm 4").stamp(0);
  EXPECT_LT(relative_error(restored, kFlux * galaxy_.blurred(4 / kFwhmPerSigma).draw(48)), 0.04);
}

TEST_P(Contract, ItsFluxDoesNotDependOnTheTarget) {
  const std::vector stamps{observe(galaxy_, 48, 48)};
  EXPECT_EQ(restore(stamps, psf_, "--target-fwhm 20").column("flux"),
            restore(stamps, psf_).column("flux"));
}

TEST_P(Contract, DoesNotDependOnThreadsAndHardlyOnPrecision) {
  std::vector<Image> stamps(20);
  for (int i = 0; i < 20; ++i) stamps[i] = observe({24, 24, 1 + 0.3 * i}, 48, 48, i);
  Results one = restore(stamps, psf_, "--threads 1 --precision f32");
  EXPECT_EQ(restore(stamps, psf_, "--threads 3 --precision f32").digest(), one.digest());

  const methods::Method method = methods::find_method(GetParam());
  const float change =
      relative_error(restore(stamps, psf_, "--precision bf16").stamp(5), one.stamp(5));
  EXPECT_LT(change, 0.01);
  EXPECT_EQ(change > 0, method.preprocessing && !method.needs_f32) << change;
}

TEST_P(Contract, ItsErrorsExplainTheDifferenceBetweenTwoExposures) {
  constexpr int kGalaxies = 200;
  succeed(fmt::format(
      "simulate --output sim --kind stamps --count {} --stamp-size 32 --snr-min 1e5 --snr-max 1e5",
      kGalaxies));
  const io::Planes galaxies = io::open_cube({"sim/observed.fits"});
  const auto expose = [&](int exposure) {
    std::vector<Image> stamps(kGalaxies);
    for (int i = 0; i < kGalaxies; ++i)  // At an SNR of 100.
      stamps[i] = 1e-3F * galaxies.read(i) + noise(32, 32, exposure * kGalaxies + i);
    write_cube("stamps.fits", stamps);
    succeed(fmt::format("run --stamps stamps.fits --psf sim/psf.fits --method {} --output {}.h5",
                        GetParam(), exposure));
    return Results(fmt::format("{}.h5", exposure));
  };
  Results first = expose(0);
  Results second = expose(1);
  const auto column = [](Results& results, const std::string& name) {
    return Image(Image::Map(results.column<float>(name).data(), 1, kGalaxies));
  };
  for (const std::string name : {"flux", "size", "g1", "g2"}) {
    const Image variance =
        column(first, name + "_error").square() + column(second, name + "_error").square();
    const Image deviations = (column(first, name) - column(second, name)).abs() / variance.sqrt();
    constexpr double kMedianDeviation = 0.6745;
    // So few galaxies alone leave it uncertain by 8%.
    EXPECT_NEAR(math::median(deviations) / kMedianDeviation, 1, 0.25) << name;
  }
}

std::vector<const char*> method_names() {
  std::vector<const char*> names;
  for (const methods::Method& method : methods::all_methods()) names.push_back(method.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Methods, Contract, ::testing::ValuesIn(method_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace skysharp::testing
