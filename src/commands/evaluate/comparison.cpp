#include "commands/evaluate/comparison.hpp"

#include "measure/moments.hpp"
#include "sky/stamp.hpp"

namespace skysharp::commands {

RestorationError restoration_error(const ImageView& restored, const ImageView& truth) {
  constexpr Index kWindow = 41;
  const Index rows = std::min({kWindow, restored.rows(), truth.rows()});
  const Index cols = std::min({kWindow, restored.cols(), truth.cols()});
  Image actual = crop(restored, Box::of(restored).resized(rows, cols));
  Image expected = crop(truth, Box::of(truth).resized(rows, cols));
  if (!all_finite(actual)) actual.setZero();
  const float peak = largest_magnitude(expected);  // Squares of any unit must fit in a float.
  actual /= peak;
  expected /= peak;

  RestorationError error{(actual - expected).square().sum() / expected.square().sum(), kMissing};
  const auto shape = measure::adaptive_shape(expected, measure::Aperture::central(expected));
  const auto true_g =
      shape ? measure::ksb_shear(expected, shape->aperture, kTargetSigma) : std::nullopt;
  if (!true_g) return error;
  const auto g = measure::ksb_shear(actual, shape->aperture, kTargetSigma);
  error.shape = g ? static_cast<float>(std::abs(*g - *true_g)) : 1;
  return error;
}

}  // namespace skysharp::commands
