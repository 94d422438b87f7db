#include "skysharp/math/sparse_solver.hpp"

#include <limits>
#include <span>

namespace skysharp::math {
namespace {

constexpr float kRelaxation = 1.7F;
/// ADMM is quickest when its thresholds are of the order of the solution's faint features.
constexpr float kThresholdOverPeak = 0.03F;
/// Positivity's rho, against the planes' mean.
constexpr float kPositivityShare = 0.3F;

}  // namespace

SparseSolver::SparseSolver(const Misfit& misfit, const std::vector<Plane>& planes,
                           const Image& start)
    : misfit_(misfit) {
  const Spectrum spectrum = fft(start);
  const float threshold = kThresholdOverPeak * std::max(start.maxCoeff(), 1.F);
  const Image ones = Image::Ones(start.rows(), start.cols());
  float mean_rho = 0;
  for (const Plane& plane : planes) {
    const float rho = plane.weight / threshold;
    splits_.push_back({plane.filter, rho, -threshold * ones, threshold * ones,
                       inverse_fft(spectrum, plane.filter)});
    mean_rho += rho / static_cast<float>(planes.size());
  }
  splits_.push_back({Image::Ones(spectrum.rows(), spectrum.cols()), kPositivityShare * mean_rho,
                     std::numeric_limits<float>::lowest() * ones, 0 * ones, start});
  inverse_ = misfit.power;
  for (const Split& split : splits_) inverse_ += split.rho * split.filter.square();
  inverse_ = inverse_.inverse();
}

Solution SparseSolver::solve(const StoppingRule& rule) {
  for (int iteration = 1;; ++iteration) {
    Spectrum x = misfit_.matched;
    for (const Split& split : splits_)
      x += fft(split.state - 2 * split.multiplier()) * (split.rho * split.filter);
    x *= inverse_;

    float moved = 0;
    for (Split& split : splits_) {
      const Image gap = inverse_fft(x, split.filter) - (split.state - split.multiplier());
      split.state += kRelaxation * gap;
      moved += gap.square().sum();
    }
    Image pixels = splits_.back().state.max(0.F);
    const bool converged = rule.met(moved, pixels);
    if (converged || iteration == rule.most_iterations)
      return {std::move(pixels), iteration, converged};
  }
}

void SparseSolver::reweight() {
  for (Split& split : std::span(splits_).first(splits_.size() - 1)) {
    const Image coefficients = split.state - split.multiplier();
    split.highest /= 1 + coefficients.abs() / (split.rho * split.highest);
    split.lowest = -split.highest;
    split.state = coefficients + split.multiplier();
  }
}

}  // namespace skysharp::math
