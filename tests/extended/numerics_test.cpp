#include "commands/evaluate/quality.hpp"
#include "extended/edge_prior.hpp"
#include "extended/lucy.hpp"
#include "extended/significance.hpp"
#include "math/curvelet.hpp"
#include "math/starlet.hpp"
#include "sim/planet.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using extended::Grid;

double inner(const Image& a, const Image& b) { return (a.cast<double>() * b.cast<double>()).sum(); }

TEST(Curvelets, InvertAndKeepEnergyAtAnySize) {
  for (const auto& [rows, cols] : {std::pair(64, 64), {67, 101}, {90, 37}, {9, 8}, {255, 128}}) {
    for (const bool wavelets : {false, true}) {
      const Image image = noise(rows, cols);
      const math::Curvelets transform(rows, cols, 3, wavelets ? 12 : 16, wavelets);
      const auto coefficients = transform.forward(image);
      double energy = 0;
      double expected_noise = 0;
      for (std::size_t i = 0; i < coefficients.size(); ++i) {
        energy += coefficients[i].abs2().cast<double>().sum();
        expected_noise += transform.wedges()[i].noise_gain * coefficients[i].size();
      }
      EXPECT_NEAR(energy / inner(image, image), 1, 1e-6) << rows << " x " << cols;
      EXPECT_NEAR(expected_noise / image.size(), 1, 1e-6);
      EXPECT_LT(relative_error(transform.inverse(coefficients), image), 1e-6);
    }
  }
}

TEST(Curvelets, GatherARidgeIntoFewCoefficients) {
  const Image ridge = Blob{64, 60, 20, 1, 0.5}.draw(128);
  std::vector<float> powers;
  for (const auto& wedge : math::Curvelets(128, 128, 3, 16, false).forward(ridge)) {
    for (Index i = 0; i < wedge.size(); ++i) powers.push_back(std::norm(wedge(i)));
  }
  std::ranges::sort(powers, std::greater());
  EXPECT_GT(Eigen::Map<Eigen::ArrayXf>(powers.data(), 100).sum(), 0.85 * inner(ridge, ridge));
}

TEST(Grid, ConvolvesAsTheSumDoesAndHasAnAdjoint) {
  const Image kernel = noise(5, 8, 2);
  const Grid grid(kSerial, 2, {0, 0, 41, 59}, Box::of(kernel));
  const Image image = noise(grid.whole().rows, grid.whole().cols);
  const math::Spectrum transfer = grid.transfer(kernel);
  Image blurred = grid.blank();
  grid.convolve(image, transfer, blurred);
  EXPECT_NEAR(blurred(20, 30), inner(crop(image, {18, 27, 5, 8}), kernel.reverse()), 1e-4);

  const Image other = noise(image.rows(), image.cols(), 3);
  Image back = grid.blank();
  grid.correlate(other, transfer, back);
  EXPECT_NEAR(inner(blurred, other), inner(image, back), 1e-2);
  EXPECT_LT(relative_error(grid.kernel(transfer, Box::of(kernel)), kernel), 1e-6);
}

TEST(Grid, SmoothsAsTheStarletDoes) {
  const Grid grid(kSerial, 1, {0, 0, 30, 60}, {0, 0, 3, 3});
  const Image image = noise(grid.whole().rows, grid.whole().cols);
  Image smooth = image;
  for (int plane = 0; plane < 5; ++plane)
    smooth = grid.filter(smooth, math::Separable::spline(plane));
  const auto held_f = math::frequencies(image.rows(), image.cols());
  const math::Frequencies& f = *held_f;
  const Image expected =
      math::inverse_fft(math::fft(image), math::starlet_remainder(f.down, f.across, 5));
  EXPECT_LT(relative_error(smooth, expected), 1e-4);
}

TEST(EdgePrior, IsTheGradientOfEquation8) {
  const Grid grid(kSerial, 1, {0, 0, 16, 16}, {0, 0, 3, 3});
  const extended::EdgePrior prior(grid, 0.7F, 2);
  const auto penalty = [&](const Image& o) {
    double sum = 0;
    for (Index row = 0; row < o.rows(); ++row) {
      const Index next = (row + 1) % o.rows();
      for (Index col = 0; col + 1 < o.cols(); ++col) {
        const Eigen::Vector4d sides(o(row, col + 1) - o(row, col), o(next, col + 1) - o(next, col),
                                    o(next, col) - o(row, col), o(next, col + 1) - o(row, col + 1));
        const double x = sides.norm() / std::sqrt(2.) / prior.delta;
        sum += prior.mu * prior.delta * prior.delta * (x - std::log1p(x));
      }
    }
    return sum;
  };
  const Image object = 3 * noise(grid.whole().rows, grid.whole().cols);
  const Image nudge = 0.01F * noise(object.rows(), object.cols(), 2);
  Image gradient = 0 * object;
  prior.add_gradient(object, gradient);
  EXPECT_NEAR(2 * inner(gradient, nudge) / (penalty(object + nudge) - penalty(object - nudge)), 1,
              1e-3);
}

TEST(Lucy, CorrectsForReadNoiseByEquation4) {
  const auto by_definition = [](double reading, double model, double sigma) {
    double sum = 0;
    double moment = 0;
    for (int k = 0; k < 400; ++k) {
      const double term = std::exp(k * std::log(model) - model - std::lgamma(k + 1) -
                                   0.5 * std::pow((k - reading) / sigma, 2));
      sum += term;
      moment += k * term;
    }
    return moment / sum;
  };
  const Grid grid(kSerial, 1, {0, 0, 16, 16}, {0, 0, 1, 1});
  const Image ones = grid.blank().setOnes();
  for (const auto& [reading, model, sigma] :
       {std::array{-1.3F, 0.4F, 1.F}, {3.3F, 1.1F, 0.7F}, {9.F, 14.F, 2.F}, {130.F, 120.F, 10.F}}) {
    const double expected = by_definition(reading, model, sigma);
    EXPECT_NEAR(extended::expected_electrons(reading, model, sigma), expected, 1e-6 * expected);
    const extended::Stack data{reading / 2 * ones, ones, {sigma * sigma / 4, 0.5F}};  // a gain of 2
    extended::Lucy lucy(grid, data, Image::Ones(1, 1));
    lucy.model = model / 2;
    lucy.compare();
    EXPECT_NEAR(model * (1 + lucy.excess(0)), expected, 0.01 * expected) << reading;
  }
}

TEST(Significance, FollowsEquations15And16) {
  Image power{{1, 4, 16, 4000}};
  extended::to_sigma_mask(power.row(0), Image::Constant(1, 4, 8).row(0), 0.5F);
  EXPECT_LT(relative_error(power, Image{{0, 0, 1 - std::exp(-0.75F), 1}}), 1e-5);
  Image covariance{{-3, 0, 5.4F, 6}};
  extended::to_correlation_mask(covariance.row(0), Image::Constant(1, 4, 4).row(0),
                                Image::Constant(1, 4, 9).row(0), 24.5F);
  EXPECT_LT(relative_error(covariance, Image{{0, 0, std::pow(0.9F, 24.5F), 1}}), 1e-4);
}

TEST(Quality, MatchesWhatAnOffsetGives) {
  const Image truth = Image::Constant(12, 12, 975);
  const commands::Quality quality = commands::quality_of(truth - 97.5F, truth);
  EXPECT_NEAR(quality.psnr, 20, 1e-5);
  EXPECT_NEAR(quality.mssim, (2 * 975 * 877.5 + 300) / (975 * 975 + 877.5 * 877.5 + 300), 1e-6);
}

TEST(AdaptiveOptics, ReachTheStrehlRatio) {
  Random random(1, 0, Purpose::psf);
  const sim::AdaptiveOptics telescope(random);
  const float perfect = telescope.expose(random, 1, 1, 255)[0](127, 127);
  EXPECT_NEAR(telescope.expose(random, 0.4, 1, 255)[0](127, 127) / perfect, 0.4, 0.03);
}

}  // namespace
}  // namespace skysharp::testing
