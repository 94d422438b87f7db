// Plug-and-play ADMM with a network as its denoiser: Sureau et al. (2020), Algorithm 2.

#include <cmath>

#include "math/fista.hpp"
#include "methods/method.hpp"
#include "methods/network.hpp"

namespace skysharp::methods {
namespace {

/// The paper states rho for images whose noise has this sigma; ours has 1.
constexpr float kPaperSigma = 0.04F;
constexpr float kRhoUnit = kPaperSigma * kPaperSigma;
constexpr float kHighestRho = 200 * kRhoUnit;
constexpr float kEta = 0.5F;
constexpr float kGamma = 1.4F;
/// The paper's bound on the gap between x and z is below what a network can reach in a large window
/// or on a bright object. Ours is in sigmas for each pixel, plus a share of x.
constexpr float kGapOverNoise = 0.012F;
constexpr float kGapOverSignal = 0.003F;
constexpr int kMostIterations = 50;
constexpr math::StoppingRule kInnerStop{200, 1e-4F};

Encoding encode_for_denoiser(Image noisy) {
  const Image input = 0.5F * compressed(noisy);
  return {.fold = 1,
          .input = {input.data(), input.data() + input.size()},
          .basis = std::vector<float>(input.size(), 1),
          .base = std::move(noisy)};
}

math::Solution restore_by_admm(const Likelihood& likelihood, Network& denoiser, float rho) {
  Image x = Image::Zero(likelihood.grid().rows, likelihood.grid().cols);
  Image z = x;
  Image mu = x;  // Not divided by rho, so it stays right when rho changes.
  float last_change = 0;
  for (int iteration = 1;; ++iteration) {
    const Image next_x =
        math::nonnegative_near(likelihood.misfit(), z - mu / rho, rho, x, kInnerStop).pixels;
    const Image next_z = denoiser.run(encode_for_denoiser(next_x + mu / rho));
    const float gap = (next_x - next_z).matrix().norm();
    const float change = (next_x - x).matrix().norm() + (next_z - z).matrix().norm() + gap;
    x = next_x;
    z = next_z;
    mu += rho * (x - z);
    if (change >= kEta * last_change) rho = std::max(rho, std::min(kGamma * rho, kHighestRho));
    last_change = change;

    const float bound = kGapOverNoise * std::sqrt(static_cast<float>(x.size())) +
                        kGapOverSignal * x.matrix().norm();
    // With a high rho the gap closes while both estimates are still moving.
    const bool converged = gap < bound && change < 4 * bound;
    if (converged || iteration == kMostIterations)
      return {likelihood.through_target(x), iteration, converged};
  }
}

Parameter<double> first_rho() {
  return {"rho", 1, "The first penalty of admmnet, in the paper's units", {0.01, 1e4}};
}

Restorer make_admmnet(const Settings& settings) {
  return [rho = static_cast<float>(settings.arguments[first_rho()]) * kRhoUnit,
          denoiser = std::make_shared<Network>(settings)](const Likelihood& likelihood) {
    return restore_by_admm(likelihood, *denoiser, rho);
  };
}

}  // namespace

Method admmnet() {
  return {.name = "admmnet",
          .make_restorer = make_admmnet,
          .parameters = {first_rho()},
          .preprocessing =
              {{.fold = 1, .inputs = {1}, .outputs = 1, .encode_noisy = encode_for_denoiser}},
          .calibration = {{0.95, 1.30, 0.60}, {1.93, 0.74, 0.16}},
          .needs_f32 = true};
}

}  // namespace skysharp::methods
