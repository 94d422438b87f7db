#include "extended/edge_fit.hpp"

#include <map>
#include <utility>

#include "core/random.hpp"
#include "math/fista.hpp"

namespace skysharp::extended {
namespace {

constexpr Index kRungSteps = 40;

}  // namespace

EdgeFit::EdgeFit(Problem& problem)
    : object(problem.data.first_guess(problem.grid)),
      prior(problem.grid, 0, 0),
      problem_(problem),
      grid_(problem.grid),
      typical_noise_(std::sqrt(problem.data.noise.variance(problem.data.typical(grid_, object)))) {
  prior.delta = typical_noise_;
  prior.mu = 0.05F / typical_noise_ / prior.delta;
  set_psf(problem.psf);
  weigh_by(object);
}

void EdgeFit::set_psf(const Image& psf) {
  psf_ = psf;
  transfer_ = grid_.transfer(psf);
}

void EdgeFit::weigh_by(const Image& level) {
  const Stack& data = problem_.data;
  // Dark sky with no read noise would outweigh the object by more than the transforms resolve.
  const float least = 1e-3F * typical_noise_ * typical_noise_;
  weights_ = grid_.map(
      [&](Index i) { return data.share(i) / larger(data.noise.variance(level(i)), least); });
}

void EdgeFit::reweigh() { weigh_by(model()); }

Image EdgeFit::model() const {
  Image blurred = grid_.blank();
  grid_.convolve(object, transfer_, blurred);
  return blurred;
}

void EdgeFit::descend(Index steps) {
  // The misfit's curvature is H' W H, whose rows sum to no more than this.
  Image lengths = grid_.blank();
  grid_.correlate(weights_, grid_.transfer(psf_.abs() * psf_.abs().sum()), lengths);
  const float least = 1e-4F / typical_noise_ / typical_noise_;
  grid_.each([&](Index i) { lengths(i) = larger(lengths(i), least); });
  prior.add_curvature(lengths);
  grid_.each([&](Index i) { lengths(i) = 1 / lengths(i); });

  const Image& pixels = problem_.data.pixels;
  math::Fista fista(std::move(object));
  Image gradient = grid_.blank();
  for (Index step = 0; step < std::min(steps, problem_.iterations(steps)); ++step) {
    grid_.convolve(fista.ahead(), transfer_, gradient);
    grid_.each([&](Index i) { gradient(i) = weights_(i) * (gradient(i) - pixels(i)); });
    grid_.correlate(gradient, transfer_, gradient);
    prior.add_gradient(fista.ahead(), gradient);
    fista.descend(grid_, gradient, lengths, 0);
    problem_.iterated(fista.current());
  }
  object = std::move(fista.current());
}

void EdgeFit::converge() {
  constexpr Index kSteps = 60;
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds; ++round) {
    const Image before = object;
    descend(kSteps);
    if (problem_.settings.iterations > 0 && problem_.settings.iterations <= (round + 1) * kSteps)
      return;
    const auto light = [&](Index i) { return problem_.data.share(i) * (object(i) + 1e-6F); };
    const double change = grid_.sum([&](Index i) {
      return light(i) * (object(i) - before(i)) * (object(i) - before(i));
    }) / grid_.sum(light);
    if (std::sqrt(change) < 0.5 * typical_noise_) return;
  }
}

void EdgeFit::leave_out() {
  constexpr double kLeftOut = 0.1;
  const Image level = model();
  weigh_by(level);
  // The sky, which the strongest prior predicts best, must not outvote a small object.
  const float bright = larger(problem_.data.typical(grid_, level), 1e-6F) / 2;
  left_out_ = grid_.blank();
  grid_.each_row([&](Index row) {
    Random random(0, grid_.slab().top + row, Purpose::validation_sample);
    for (Index col = 0; col < level.cols(); ++col) {
      const float vote = std::clamp(level(row, col) / bright, 0.F, 1.F);
      left_out_(row, col) =
          random.chance(kLeftOut) ? vote * std::exchange(weights_(row, col), 0) : 0;
    }
  });
  descend(kRungSteps);  // The object must forget the pixels that it has seen.
}

double EdgeFit::cross_validate(int most_rungs) {
  // Each rung of the ladder doubles the weight.
  const float start = prior.mu;
  std::map<int, double> errors;
  const auto try_rung = [&](int rung) {
    prior.mu = std::ldexp(start, rung);
    descend(kRungSteps);
    const Image predicted = model();
    errors[rung] = grid_.sum([&](Index i) {
      // Linear beyond 4 sigma, so that no cosmic ray decides.
      const float miss = std::sqrt(left_out_(i)) * std::abs(predicted(i) - problem_.data.pixels(i));
      return smaller(miss, 4) * (2 * miss - smaller(miss, 4));
    });
  };
  try_rung(0);
  try_rung(-1);
  const int direction = errors[-1] < errors[0] ? -1 : 1;
  int best = std::min(direction, 0);
  for (; std::abs(best) < most_rungs; best += direction) {
    try_rung(best + direction);
    if (!(errors[best + direction] < errors[best])) break;
  }
  double vertex = best;
  if (std::abs(best) < most_rungs) {
    const double bend = errors[best - 1] - 2 * errors[best] + errors[best + 1];
    if (bend > 0) vertex += (errors[best - 1] - errors[best + 1]) / (2 * bend);
  }
  prior.mu = start * static_cast<float>(std::exp2(vertex));
  return errors[best];
}

}  // namespace skysharp::extended
