#pragma once

#include <utility>

#include "math/misfit.hpp"

namespace skysharp::math {

/// Where Fista finds its pixels by default. Another Space may share them among threads and ranks.
struct OneThread {
  Index pixels;

  template <class Action>
  void each(const Action& action) const {
#pragma omp simd
    for (Index i = 0; i < pixels; ++i) action(i);
  }
};

/// Accelerated proximal gradient descent: Beck and Teboulle (2009), with the momentum of Chambolle
/// and Dossal (2015).
class Fista {
 public:
  explicit Fista(Image start) : current_(std::move(start)), ahead_(current_) {}

  [[nodiscard]] Image& current() { return current_; }
  /// Where to take the next step from.
  [[nodiscard]] const Image& ahead() const { return ahead_; }

  /// Takes that step's result, and leaves the last solution in its place.
  void accept(Image& next) { advance(OneThread{next.size()}, next, age_++); }

  /// Takes a gradient step itself, with no pixel below `lowest`, and drops the momentum if it
  /// points uphill (O'Donoghue and Candes 2015). `gradient` is overwritten. `steps` may not exceed
  /// the inverse of a diagonal bound on the curvature.
  template <class Space>
  void descend(const Space& space, Image& gradient, const Image& steps, float lowest) {
    Image& next = gradient;
    const double uphill = space.sum([&, lowest](Index i) {
      const float moved = ahead_(i) - steps(i) * gradient(i);
      next(i) = moved > lowest ? moved : lowest;
      return (ahead_(i) - next(i)) * (next(i) - current_(i));
    });
    age_ = uphill > 0 ? 0 : age_ + 1;
    advance(space, next, age_);
  }

 private:
  template <class Space>
  void advance(const Space& space, Image& next, float age) {
    space.each([&, momentum = age / (age + 3)](Index i) {
      ahead_(i) = next(i) + momentum * (next(i) - current_(i));
    });
    current_.swap(next);
  }

  Image current_;
  Image ahead_;
  float age_ = 0;  ///< steps since the start, or the last restart
};

/// Iterates x = step(x), with momentum.
template <class Step>
Solution accelerate(const Image& start, const StoppingRule& rule, Step step) {
  Fista fista(start);
  for (int iteration = 1;; ++iteration) {
    Image next = step(fista.ahead());
    const float moved = (next - fista.ahead()).square().sum();
    fista.accept(next);
    const bool converged = rule.met(moved, fista.current());
    if (converged || iteration == rule.most_iterations)
      return {std::move(fista.current()), iteration, converged};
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
