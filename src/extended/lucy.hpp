#pragma once

#include "extended/problem.hpp"

namespace skysharp::extended {

/// The mean number of electrons behind a reading, given the model's (Eq. 4).
double expected_electrons(double reading, double model, double read_noise);

/// The Richardson-Lucy iteration on one stack, in steps between which a method can act.
class Lucy {
 public:
  Lucy(const Grid& grid, const Stack& data, const Image& psf);

  /// Blurs the object into `model`.
  void project();
  /// Sets `excess` to the data, corrected for read noise (Eq. 4), less the model, over the model.
  void compare();
  /// Multiplies the object by the back-projection of 1 + `excess`.
  void update();
  /// Scales the object so that its model holds this much light (K of Eq. 3).
  void conserve(double flux);

  /// What `excess` is relative to.
  [[nodiscard]] float denominator(Index i) const { return larger(model(i), 0) + offset_; }

  Image object;
  Image model;
  Image excess;

 private:
  void correct_faint_pixels();

  const Grid& grid_;
  const Stack& data_;
  LineSpectrum transfer_;
  Image coverage_;  ///< the share of each pixel's light that was recorded
  float offset_;
  Image faint_table_;  ///< empty if no pixel can be faint
};

}  // namespace skysharp::extended
