#include "psf/cleaning.hpp"

#include <numbers>

#include "support.hpp"

namespace skysharp::testing {
namespace {

/// Of unit sum, centred on (row, col).
Image moffat(Index side, double row, double col, float radius = 3, float beta = 2.5F) {
  const Image squared = axis(side, -row).square().replicate(1, side).rowwise() +
                        axis(side, -col).square().transpose();
  const Image profile = (1 + squared / (radius * radius)).pow(-beta);
  return profile / profile.sum();
}

TEST(PsfCleaning, LeavesASoundPsfAsItIs) {
  // Broad wings in a small image are not sky, and a core that coma has moved a little stays there.
  for (const Image& given : {moffat(41, 20, 20), moffat(40, 20, 20), moffat(41, 20.3, 19.7),
                             moffat(15, 7, 7, 5, 2), moffat(25, 12, 12, 2, 1.2F)}) {
    const PsfImage cleaned = psf::clean(given);
    ASSERT_EQ(Box::of(cleaned.pixels), Box::of(given));
    EXPECT_LT(relative_error(cleaned.pixels, given), 1e-3) << given.rows();
    EXPECT_TRUE(cleaned.repair.offset.isZero());
    EXPECT_EQ(cleaned.repair.sky, 0);
  }
}

TEST(PsfCleaning, DoesNotTakeDiffractionRingsForSky) {
  for (int i = 0; i < 20; ++i) {
    const double scale = 1.8 + 0.16 * i;  // lambda / D
    const Image airy = Image::NullaryExpr(33, 33, [&](Index row, Index col) {
      const double x = std::numbers::pi * std::hypot(row - 16, col - 16) / scale + 1e-9;
      return static_cast<float>(
          std::pow((std::cyl_bessel_j(1, x) - 0.3 * std::cyl_bessel_j(1, 0.3 * x)) / x, 2));
    });
    EXPECT_NEAR(psf::clean(airy).pixels.sum() / airy.sum(), 1, 1e-3) << scale;
  }
}

TEST(PsfCleaning, CentresAnEvenSidedOrStrayPsfAndSaysHowFar) {
  const auto expect_centred = [](const Image& given, double step, const Eigen::Vector2d& offset) {
    const PsfImage cleaned = psf::clean(given, step);
    const Image centre = cut(cleaned.pixels, Box::of(cleaned.pixels).resized(21, 21));
    EXPECT_LT(relative_error(centre / centre.sum(), moffat(21, 10, 10)), 0.015) << offset;
    EXPECT_LT((cleaned.repair.offset - offset).norm(), 0.03) << offset;
  };
  expect_centred(moffat(40, 19.5, 19.5), 1, {-0.5, -0.5});
  expect_centred(moffat(41, 24, 17.3), 1, {-2.7, 4});
  expect_centred(moffat(160, 79.5, 79.5, 12), 0.25, {-0.125, -0.125});
}

TEST(PsfCleaning, RemovesSkyOfEitherSign) {
  const Image star = 2e4F * moffat(41, 20, 20);
  for (const float sky : {5.F, -20.F, 3000.F}) {
    const PsfImage cleaned = psf::clean(star + sky + noise(41, 41));
    EXPECT_NEAR(cleaned.pixels.sum() / star.sum(), 1, 0.02) << sky;
    EXPECT_NEAR(cleaned.repair.sky * star.maxCoeff(), sky, 0.3 + 0.003 * std::abs(sky));
  }
}

TEST(PsfCleaning, TamesNoisyWingsAndKeepsASpike) {
  Image star = 2e4F * moffat(41, 20, 20);
  star.row(20) += 10;
  const Image cleaned = psf::clean(star + noise(41, 41)).pixels;
  EXPECT_LT(std::sqrt((cleaned - star).square().mean()), 0.65);
  EXPECT_NEAR(cleaned.row(20).head(10).mean(), star.row(20).head(10).mean(), 2);
}

}  // namespace
}  // namespace skysharp::testing
