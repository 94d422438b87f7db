#include "process/attempt.hpp"

#include <stdexcept>

namespace skysharp::process {
namespace {

/// Of the flux. A linear filter's rings around a compact galaxy stay below it.
constexpr float kMostNegative = 0.25F;
/// Times what the data allow.
constexpr float kMostFineStructure = 4;
constexpr std::array kCautions{0.003F, 0.01F, 0.03F};

math::Solution checked(math::Solution solution, const Box& window, const Image& support) {
  if (solution.pixels.rows() != window.rows || solution.pixels.cols() != window.cols)
    throw std::logic_error("its result does not have the window's size");
  if (!all_finite(solution.pixels)) throw std::runtime_error("its result is not finite");
  if (support.size() > 0) solution.pixels *= support;
  return solution;
}

float strain_of(const Likelihood& likelihood, const Image& restored, const Fit& fit) {
  const auto pixels = static_cast<float>(likelihood.grid().area());
  const Noise& sky = likelihood.stamp().noise;
  const float flux_error = std::sqrt(pixels) * sky.large_scale_sigma() / sky.sigma;
  const float light = std::max(restored.sum(), 0.F) + 5 * flux_error;
  const float negative = -restored.min(0.F).sum();
  const float strain = fit.fine_structure / kMostFineStructure;
  if (negative < kMostNegative * light) return strain;
  const float from_noise = pixels * likelihood.noise_after(likelihood.filter(
                                        Penalty::smooth, likelihood.cautious_lambda()));
  return std::max(strain, negative / (kMostNegative * light + std::min(from_noise, light)));
}

}  // namespace

Attempt::Attempt(const methods::Restorer& restorer, std::unique_ptr<const Likelihood> data,
                 const Image& support)
    : likelihood(std::move(data)),
      solution(checked(restorer(*likelihood), likelihood->window(), support)),
      fit(likelihood->fit(solution.pixels)),
      strain(strain_of(*likelihood, solution.pixels, fit)) {}

Attempt made_sound(Attempt attempt, const methods::Restorer& restorer, const Image& support) {
  const Stamp& stamp = attempt.likelihood->stamp();
  const Box window = attempt.likelihood->window();
  for (const float caution : kCautions) {
    if (attempt.strain <= 1) break;
    Attempt again(restorer, std::make_unique<Likelihood>(stamp, window, caution), support);
    if (again.strain < attempt.strain) attempt = std::move(again);
  }
  return attempt;
}

}  // namespace skysharp::process
