#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::commands {

/// One galaxy's terms in Eqs. 15 and 16 of Sureau et al. (2020).
struct RestorationError {
  /// The squared error over the truth's squared norm.
  float pixel;
  /// The distance between the KSB ellipticities, both under the truth's weight. It is 1 if only the
  /// truth has one, and NaN if the truth has none.
  float shape;
};

/// Compares the central 41 x 41 pixels of two stamps, or as many as both have. A restoration that
/// is not finite counts as empty.
RestorationError restoration_error(const ImageView& restored, const ImageView& truth);

}  // namespace skysharp::commands
