#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// Accelerated projected gradient descent (Beck and Teboulle 2009), restarted when the momentum
/// points uphill (O'Donoghue and Candes 2015). The Space visits the pixels, with `each` and `sum`.
template <class Space>
class Descent {
 public:
  /// Moves `solution`, keeping its pixels at or above `lowest`.
  Descent(const Space& space, Image& solution, float lowest)
      : space_(space), solution_(solution), ahead_(solution), lowest_(lowest) {}

  /// Where the gradient is needed next.
  [[nodiscard]] const Image& point() const { return ahead_; }

  /// `gradient` is overwritten. `steps` may not exceed the inverse of a diagonal bound on the
  /// curvature.
  void advance(Image& gradient, const Image& steps) {
    Image& next = gradient;
    const double uphill = space_.sum([&, lowest = lowest_](Index i) {
      const float moved = ahead_(i) - steps(i) * gradient(i);
      next(i) = moved > lowest ? moved : lowest;
      return (ahead_(i) - next(i)) * (next(i) - solution_(i));
    });
    age_ = uphill > 0 ? 0 : age_ + 1;
    space_.each([&, momentum = age_ / (age_ + 3)](Index i) {
      ahead_(i) = next(i) + momentum * (next(i) - solution_(i));
    });
    solution_.swap(next);
  }

 private:
  const Space& space_;
  Image& solution_;
  Image ahead_;
  float lowest_;
  float age_ = 0;  ///< steps since the last restart
};

}  // namespace skysharp::math
