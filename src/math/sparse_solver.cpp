#include "math/sparse_solver.hpp"

#include <limits>
#include <span>
#include <utility>

#include "core/vectorised.hpp"
#include "math/fftw.hpp"

namespace skysharp::math {
namespace {

constexpr float kRelaxation = 1.7F;
/// ADMM is quickest when its thresholds are of the order of the solution's faint features.
constexpr float kThresholdOverPeak = 0.03F;
/// Positivity's rho, against the planes' mean.
constexpr float kPositivityShare = 0.3F;

/// Moves a split's state towards `filtered`, and returns the squared gap. `filtered` is replaced by
/// what the next solution is to fit: the copy less its multiplier.
SKYSHARP_VECTORISED float relax(float* state, const float* lowest, const float* highest,
                                float* filtered, Index count) {
  float moved = 0;
#pragma omp simd reduction(+ : moved)
  for (Index i = 0; i < count; ++i) {
    const float gap = filtered[i] - (state[i] - smaller(larger(state[i], lowest[i]), highest[i]));
    state[i] += kRelaxation * gap;
    filtered[i] = state[i] - 2 * smaller(larger(state[i], lowest[i]), highest[i]);
    moved += gap * gap;
  }
  return moved;
}

SKYSHARP_VECTORISED void add_filtered(const float* spectrum, const float* filter, float scale,
                                      float* sum, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    sum[2 * i] += spectrum[2 * i] * (scale * filter[i]);
    sum[2 * i + 1] += spectrum[2 * i + 1] * (scale * filter[i]);
  }
}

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
  Image curvature = misfit.power;
  for (const Split& split : splits_) curvature += split.rho * split.filter.square();
  for (Split& split : splits_) split.gain = split.filter / curvature;
}

Solution SparseSolver::solve(const StoppingRule& rule) {
  Spectrum next = misfit_.matched;
  const auto pull = [&](const Split& split, const Image& target) {
    add_filtered(*raw(fft(target).data()), split.filter.data(), split.rho, *raw(next.data()),
                 next.size());
  };
  for (const Split& split : splits_) pull(split, split.state - 2 * split.multiplier());
  for (int iteration = 1;; ++iteration) {
    const Spectrum x = std::exchange(next, misfit_.matched);
    float moved = 0;
    for (Split& split : splits_) {
      Image filtered = inverse_fft(x, split.gain);
      moved += relax(split.state.data(), split.lowest.data(), split.highest.data(), filtered.data(),
                     filtered.size());
      pull(split, filtered);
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
