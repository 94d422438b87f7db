// Each problem is built from its optimum, by making the conditions for optimality hold there.

#include "math/fista.hpp"
#include "math/lambda.hpp"
#include "math/sparse_solver.hpp"
#include "math/starlet.hpp"
#include "methods/lowrank.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

class KnownOptimum : public ::testing::Test {
 protected:
  /// The misfit whose gradient at the optimum balances that of the other terms and of the bound.
  [[nodiscard]] math::Misfit balancing(const Image& other_gradient) const {
    const Image power = grid_.gaussian(1) + 0.01F;
    const Image bound = (optimum_ == 0).select(noise(14, 22, 2).abs(), 0);
    return {math::fft(optimum_) * power + math::fft(other_gradient - bound), power};
  }

  const std::shared_ptr<const math::Frequencies> held_grid_ = math::frequencies(14, 22);
  const math::Frequencies& grid_ = *held_grid_;
  Image optimum_ = (20 * noise(14, 22)).max(0.F);
  Image zero_ = Image::Zero(14, 22);
  math::StoppingRule exact_{5000, 1e-6F};
};

TEST_F(KnownOptimum, OfFistasStep) {
  const Image anchor = 5 * noise(14, 22, 3);
  const math::Misfit misfit = balancing(0.02F * (optimum_ - anchor));
  const math::Solution found = math::nonnegative_near(misfit, anchor, 0.02F, zero_, exact_);
  EXPECT_TRUE(found.converged);
  EXPECT_LT(relative_error(found.pixels, optimum_), 1e-3);
  EXPECT_FALSE(math::nonnegative_near(misfit, anchor, 0.02F, zero_, {3, 1e-6F}).converged);
}

TEST_F(KnownOptimum, OfTheSparseSolver) {
  std::vector<math::SparseSolver::Plane> planes;
  Image subgradient = zero_;
  for (const int plane : {0, 1}) {
    const auto& [filter, weight] = planes.emplace_back(
        math::SparseSolver::Plane{math::starlet_plane(grid_.down, grid_.across, plane), 0.7F});
    const Image signs = math::inverse_fft(math::fft(optimum_), filter).sign();
    subgradient += weight * math::inverse_fft(math::fft(signs), filter);
  }
  const math::Misfit misfit = balancing(subgradient);
  math::SparseSolver solver(misfit, planes, zero_ + 50);
  EXPECT_LT(relative_error(solver.solve(exact_).pixels, optimum_), 1e-3);
}

TEST(LowRank, ThresholdsTheSingularValuesOfAnUnblurredGroup) {
  // Three patterns with no pixel in common, each in four rows, have twice their norm as singular
  // values. The level is 40.
  constexpr Index kSide = methods::Member::kSide;
  const std::vector<float> values{400, 100, 30};
  std::vector<Image> patterns;
  methods::Group group{.sum = [](std::span<double>) {}, .threads = 2};
  for (Index i = 0; i < 3; ++i) {
    Image& pattern = patterns.emplace_back(Image::Zero(kSide, kSide));
    pattern.middleRows(10 * i, 10) = noise(10, kSide, static_cast<int>(i)).abs();
    pattern *= values[i] / 2 / pattern.matrix().norm();
    const math::Misfit misfit{math::fft(pattern), Image::Ones(kSide, kSide / 2 + 1)};
    group.batches.emplace_back(4, methods::Member(misfit, pattern));
  }
  for (const auto& [hard, kept] : {std::pair{true, std::vector{1.F, 1.F, 0.F}},
                                   std::pair{false, std::vector{0.9F, 0.6F, 0.F}}}) {
    const methods::Shrinkage shrinkage = methods::find_shrinkage(group, {.hard = hard});
    for (std::size_t i = 0; i < 3; ++i) {
      const methods::Member& member = group.batches[i][0];
      const Image sky = member.sky(methods::solve_row(member, shrinkage).pixels.matrix());
      EXPECT_LT((sky - kept[i] * patterns[i]).matrix().norm(), 0.05) << hard << i;
    }
  }
}

TEST(Adjoint, TheMisfitsGradientUsesThePsfsTranspose) {
  const Stamp stamp{noise(16, 24), noise(5, 4, 2).abs() / 16, {.sigma = 1}};
  const auto blurred = [&](const Image& sky) {
    Image result = Image::Zero(16, 24);
    for (Index i = 0; i < result.size(); ++i) {
      for (Index k = 0; k < 20; ++k) {
        result(i) +=
            stamp.psf(k) * sky((i / 24 - k / 4 + 2 + 16) % 16, (i % 24 - k % 4 + 2 + 24) % 24);
      }
    }
    return result;
  };
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  const Image sky = noise(16, 24, 3);
  const Image direction = noise(16, 24, 4);
  const Image weighted =
      math::inverse_fft(math::fft(blurred(sky) - stamp.pixels / likelihood.sigma()),
                        likelihood.noise().level / likelihood.noise().power);
  EXPECT_NEAR((likelihood.misfit().gradient(sky) * direction).sum(),
              (weighted * blurred(direction)).sum(), 1e-3);
}

TEST(Adjoint, AStarletPlaneIsItsOwnAndSmoothsByTheB3Spline) {
  const auto held_grid = math::frequencies(17, 22);
  const math::Frequencies& grid = *held_grid;
  const auto plane = [&](const Image& image, int scale) {
    return math::inverse_fft(math::fft(image), math::starlet_plane(grid.down, grid.across, scale));
  };
  const Image a = noise(17, 22);
  const Image b = noise(17, 22, 2);
  EXPECT_NEAR((plane(a, 1) * b).sum(), (a * plane(b, 1)).sum(), 1e-4);
  const Eigen::ArrayXf spline = Eigen::Array<float, 5, 1>(1, 4, 6, 4, 1) / 16;
  EXPECT_NEAR(plane(a, 0)(8, 9), a(8, 9) - (crop(a, {6, 7, 5, 5}) * outer(spline, spline)).sum(),
              1e-5);
}

TEST(Lambda, EachRuleMeetsItsDefinition) {
  using math::LambdaRule;
  const auto held_grid = math::frequencies(64, 64);
  const math::Frequencies& grid = *held_grid;
  const Image ratio = (-150 * grid.squared).exp();
  for (const float lambda : {1e-5F, 3e-3F, 0.2F}) {
    // If each mode has its expected power, this lambda is the Wiener filter's.
    const Image power = 1 + ratio / lambda;
    const auto found = [&](LambdaRule rule, float noise_power = 1) {
      return math::choose_lambda(rule, noise_power * power, ratio, grid.multiplicity);
    };
    EXPECT_NEAR(std::log(found(LambdaRule::sure) / lambda), 0, 0.1);
    // These need no noise level.
    EXPECT_NEAR(std::log(found(LambdaRule::bayes, 9) / lambda), 0, 0.1);
    EXPECT_NEAR(std::log(found(LambdaRule::gcv, 9) / lambda), 0, 0.3);
    EXPECT_NEAR(std::log(found(LambdaRule::l_curve, 9) / lambda), 0, 1.5);
    const Image rejected = 1 / (1 + ratio / found(LambdaRule::morozov));
    EXPECT_NEAR((grid.multiplicity * power * rejected.square()).sum() / (64 * 64), 1, 0.02);
  }
}

}  // namespace
}  // namespace skysharp::testing
