#pragma once

#include "math/fft.hpp"

namespace skysharp::math {

/// |y - Hx|^2 / 2 as a function of x, for a periodic convolution H.
struct Misfit {
  Spectrum matched;  ///< H* Y
  Image power;       ///< |H|^2

  [[nodiscard]] Image gradient(const Image& x) const {
    return inverse_fft(fft(x) * power - matched);
  }
};

/// What a solver ends with. A direct one takes no iterations.
struct Solution {
  Image pixels;
  int iterations = 0;
  bool converged = true;
  /// If the result is a linear filter's: the gain that it gave `Misfit::matched`.
  Image gain{};
  bool fixed_gain = false;  ///< whether that gain owes nothing to the data
};

struct StoppingRule {
  int most_iterations;
  float tolerance;  ///< on the norm of a step, relative to that of the solution

  /// In units of the noise, so that an empty sky converges too.
  [[nodiscard]] bool met(float squared_step, const Image& solution) const {
    return squared_step < tolerance * tolerance * (solution.square().sum() + 100);
  }
};

}  // namespace skysharp::math
