#pragma once

#include <utility>

#include "skysharp/math/misfit.hpp"

namespace skysharp::math {

/// Accelerates a proximal gradient step: Beck and Teboulle (2009), with the momentum of Chambolle
/// and Dossal (2015).
class Fista {
 public:
  explicit Fista(const Image& start) : current_(start), ahead_(start) {}

  [[nodiscard]] const Image& current() const { return current_; }
  /// Where to take the next step from.
  [[nodiscard]] const Image& ahead() const { return ahead_; }
  /// Takes that step's result, and returns the squared norm of the step.
  float accept(Image next) {
    const float step = (next - ahead_).square().sum();
    ahead_ = next + steps_ / (steps_ + 3) * (next - current_);
    current_ = std::move(next);
    ++steps_;
    return step;
  }

 private:
  Image current_;
  Image ahead_;
  float steps_ = 0;
};

/// Iterates x = step(x), with momentum.
template <class Step>
Solution accelerate(const Image& start, const StoppingRule& rule, Step step) {
  Fista fista(start);
  for (int iteration = 1;; ++iteration) {
    const float moved = fista.accept(step(fista.ahead()));
    const bool converged = rule.met(moved, fista.current());
    if (converged || iteration == rule.most_iterations)
      return {fista.current(), iteration, converged};
  }
}

/// Minimises the misfit + rho |x - anchor|^2 / 2 over x >= 0.
inline Solution nonnegative_near(const Misfit& misfit, const Image& anchor, float rho,
                                 const Image& start, const StoppingRule& rule) {
  const Misfit both{misfit.matched + rho * fft(anchor), misfit.power + rho};
  const float step = 1 / both.power.maxCoeff();
  return accelerate(
      start, rule, [&](const Image& x) -> Image { return (x - step * both.gradient(x)).max(0.F); });
}

}  // namespace skysharp::math
