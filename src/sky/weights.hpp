#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp {

/// Sorts a window's pixels by their variance. A filter can only give all of them one weight, so
/// those that are much noisier than the object's are loose: each is moved towards what the others
/// predict, as far as its own weight allows. The filter's result is then the weighted one.
struct Weights {
  Weights() = default;
  /// `pixels` are NaN where they are missing, and in the units of `declared`.
  Weights(const Image& pixels, Image declared);

  Image variance;      ///< as declared, and huge where a pixel is missing
  Image firm;          ///< 1 where the pixel keeps its value, and 0 where it is loose
  Image remaining;     ///< the variance that is left once the loose pixels have moved
  float typical = 1;   ///< the variance on the object
  float observed = 0;  ///< the number of pixels, with the loose ones counted by their weight
  bool all_firm = true;

  /// For a loose pixel, the inverse of the variance that it has beyond the typical.
  [[nodiscard]] Image hold() const { return (1 - firm) / (variance - typical).max(typical); }
  /// The pixels with a first guess for the loose ones.
  [[nodiscard]] Image bridged(const Image& pixels) const;
};

}  // namespace skysharp
