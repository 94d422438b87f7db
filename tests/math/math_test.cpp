#include <numbers>

#include "math/complex_fft.hpp"
#include "math/fft.hpp"
#include "math/inpainting.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

TEST(ComplexFft, TakesAPlaneWaveToOnePointAtAnySize) {
  for (const auto& [rows, cols] : {std::pair(1, 5), std::pair(37, 16), std::pair(32, 51)}) {
    const Index down = 3 % rows;
    const math::ComplexImage wave = math::ComplexImage::NullaryExpr(
        rows, cols, [&, rows = rows, cols = cols](Index row, Index col) {
          return std::complex<float>(
              std::polar(1., 2 * std::numbers::pi * (1. * down * row / rows + 2. * col / cols)));
        });
    const math::ComplexFft fft(rows, cols);
    math::ComplexImage point = math::ComplexImage::Zero(rows, cols);
    point(down, 2) = std::sqrt(static_cast<float>(rows * cols));
    EXPECT_LT((fft.forward(wave) - point).abs().maxCoeff(), 1e-4);
    EXPECT_LT((fft.inverse(point) - wave).abs().maxCoeff(), 1e-5);
  }
}

TEST(Fft, MatchesTheDefinitionAndInverts) {
  const Image image = noise(7, 10);
  const math::Spectrum spectrum = math::fft(image);
  std::complex<double> mode = 0;
  for (int row = 0; row < 7; ++row) {
    for (int col = 0; col < 10; ++col) {
      mode += double{image(row, col)} *
              std::polar(1., -2 * std::numbers::pi * (5. * row / 7 + 3. * col / 10));
    }
  }
  EXPECT_LT(std::abs(std::complex<double>(spectrum(5, 3)) - mode), 1e-4);
  EXPECT_LT(relative_error(math::inverse_fft(spectrum), image), 1e-6);
}

TEST(Fft, AKernelsOriginIsAtHalfItsSizeOddOrEvenSmallOrLarge) {
  const Image image = noise(16, 16);
  for (const Index size : {4, 5, 40, 41}) {
    Image kernel = Image::Zero(size, size);
    kernel(size / 2 + 1, size / 2 - 2) = 1;
    const Image moved =
        math::inverse_fft(math::fft(image) * math::transfer_function(kernel, 16, 16));
    EXPECT_NEAR(moved(9, 6), image(8, 8), 1e-5) << size;
  }
}

TEST(Fft, APointThroughAGaussianIsThatGaussian) {
  const auto held_f = math::frequencies(32, 40);
  const math::Frequencies& f = *held_f;
  EXPECT_LT(relative_error(math::inverse_fft(f.point(14.3, 21.8), f.gaussian(2)),
                           Blob{14.3, 21.8, 2}.draw(32, 40)),
            1e-5);
}

TEST(Inpainting, RecoversASmoothSourceUnderAHole) {
  const Image truth = 1000 * Blob{15.5, 16.2, 3}.draw(32);
  Image damaged = truth;
  crop(damaged, {14, 14, 4, 4}) = std::nanf("");
  damaged.row(20) = std::nanf("");
  const Image missing = damaged.isNaN().cast<float>();
  math::bridge_gaps(damaged);
  EXPECT_GT(relative_error(damaged, truth), 0.05);
  const Image none = Image::Zero(32, 32);
  math::inpaint(damaged, {missing, none, none},
                1 / (1 + 1e4F * math::frequencies(32, 32)->gaussian(3)), 1e-4F);
  EXPECT_LT(relative_error(damaged, truth), 0.005);
}

TEST(Inpainting, WeighsALoosePixelAgainstWhatTheOthersPredict) {
  const Image precision = 1 / (1 + 100 * math::frequencies(16, 16)->gaussian(2));
  const Image measured = 5 * noise(16, 16);
  Image mask = Image::Zero(16, 16);
  mask(7, 9) = 1;
  const auto moved = [&](float weight) {
    Image pixels = measured;
    math::inpaint(pixels, {mask, measured, weight * mask}, precision, 1e-5F);
    return pixels(7, 9);
  };
  // The prediction's own weight is a diagonal element of the inverse covariance.
  const float of_prediction = math::inverse_fft(math::fft(mask), precision)(7, 9);
  EXPECT_NEAR(moved(0.3F),
              (of_prediction * moved(0) + 0.3F * measured(7, 9)) / (of_prediction + 0.3F), 1e-3);
  EXPECT_GT(std::abs(moved(0) - measured(7, 9)), 1);
}

}  // namespace
}  // namespace skysharp::testing
