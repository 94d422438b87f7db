#pragma once

#include <vector>

#include "math/misfit.hpp"

namespace skysharp::math {

/// Minimises the misfit + the sum over some planes of |weights x (filter * x)|_1, over x >= 0.
///
/// It is ADMM, with x found exactly in Fourier space. That takes a few dozen iterations, where a
/// primal-dual method is slowed by the frequencies that the PSF hardly passes.
class SparseSolver {
 public:
  struct Plane {
    Image filter;  ///< a transfer function
    float weight;
  };

  /// The misfit must outlive it. `start` also sets the scale of the steps.
  SparseSolver(const Misfit& misfit, const std::vector<Plane>& planes, const Image& start);

  /// Continues from where it stopped.
  Solution solve(const StoppingRule& rule);
  /// Relieves the large coefficients of the solution: Candes, Wakin and Boyd (2008).
  void reweight();

 private:
  /// A filtered copy of x, whose multiplier is confined between two bounds.
  struct Split {
    Image filter;
    float rho;
    Image lowest;
    Image highest;
    Image state;   ///< the copy plus its scaled multiplier
    Image gain{};  ///< the filter, over the curvature of the step for x

    [[nodiscard]] auto multiplier() const { return state.max(lowest).min(highest); }
  };

  const Misfit& misfit_;
  std::vector<Split> splits_;  ///< positivity's comes last
};

}  // namespace skysharp::math
