#include "measure/moments.hpp"

#include "sky/target.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

TEST(Shape, FindsAGaussiansCentreAndSize) {
  for (const double sigma : {0.9, 2., 6.}) {
    const auto shape = measure::adaptive_shape(Blob{31.3, 29.6, sigma}.draw(64), {30, 31});
    ASSERT_TRUE(shape);
    EXPECT_NEAR(shape->aperture.row, 31.3, 1e-3);
    EXPECT_NEAR(shape->aperture.col, 29.6, 1e-3);
    EXPECT_NEAR(shape->size / sigma, 1, 1e-3);
  }
  EXPECT_FALSE(measure::adaptive_shape(Image::Zero(32, 32), {16, 16}));
}

std::optional<std::complex<double>> shear_of(const Image& image, double psf_sigma) {
  return measure::ksb_shear(image, measure::adaptive_shape(image, {30, 30}).value().aperture,
                            psf_sigma);
}

// From GalSim's hsm.EstimateShear(image, psf, shear_est="KSB"), with a Gaussian PSF of sigma 1.
// GalSim gives the anisotropic part of the smear tensor half the weight of the exact derivative,
// which moves g by up to 1% of itself.
TEST(Ksb, MatchesGalSim) {
  const Image bulge = 0.4F * Blob{30.3, 29.6, 1.5, 1.4}.draw(61);
  for (const auto& [disc, expected] :
       {std::pair(Blob{30.3, 29.6, 4, 3, 0.4}, std::complex(0.09423, 0.07374)),
        std::pair(Blob{30.3, 29.6, 2.2, 1.6, 2}, std::complex(-0.09239, -0.12652)),
        std::pair(Blob{30.3, 29.6, 5, 2.5, 1.2}, std::complex(-0.15181, 0.15896))}) {
    const std::complex<double> g = shear_of(disc.draw(61) + bulge, 1).value();
    EXPECT_LT(std::abs(g - expected), 0.01 * std::abs(expected)) << g << " " << expected;
  }
}

TEST(Ksb, RecoversASmallShearAndRefusesAStar) {
  const auto g = shear_of(Blob{30, 30, 2.04, 1.96, 0.3}.blurred(1.2).draw(61), 1.2);
  EXPECT_LT(std::abs(g.value() - std::polar(0.02, 0.6)), 1e-4);
  EXPECT_FALSE(shear_of(Blob{30, 30, 1.2}.draw(61), 1.2));
}

TEST(Shear, TurnsAndReflectsWithTheFrame) {
  const std::complex g(0.2, 0.1);
  EXPECT_LT(std::abs(measure::transformed_shear(g, Eigen::Matrix2d{{0, -3}, {3, 0}}) + g), 1e-12);
  EXPECT_LT(
      std::abs(measure::transformed_shear(g, Eigen::Matrix2d{{-1, 0}, {0, 1}}) - std::conj(g)),
      1e-12);
  EXPECT_NEAR(measure::transformed_shear(0, Eigen::Matrix2d{{3, 0}, {0, 1}}).real(), 0.5, 1e-12);
}

TEST(Moments, AStarsSizeDoesNotDependOnWhereItFallsOnAPixel) {
  for (const double phase : {0., 0.15, 0.3, 0.5}) {
    const Image star = Blob{10 + phase, 10 - phase / 2, kTargetSigma}.draw(21);
    EXPECT_NEAR(measure::adaptive_shape(star, {.row = 10, .col = 10, .undersampled = true})->size,
                kTargetSigma, 0.002)
        << phase;
  }
}

}  // namespace
}  // namespace skysharp::testing
