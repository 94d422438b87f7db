#pragma once

#include <array>

#include "sky/stamp.hpp"

namespace skysharp::shear {

/// An stamp as it would be had the sky been sheared a little more: Huff and Mandelbaum (2017)
/// and Sheldon and Huff (2017). The PSF is taken out, the sky is sheared, and another PSF is put
/// in. A second noise field goes the same way and is added after a quarter turn.
///
/// The new PSF is the one that leaves the sum of the two noises white. Both it and the noise are
/// the same after a quarter turn, so no estimator can learn the old PSF's orientation from them.
class Metacalibration {
 public:
  /// The pixels must be square, of even size from 8 up, complete, and centred on the object.
  /// `second_noise` is another realisation of their noise. If `turned`, the object takes the
  /// quarter turn in the noise's place, which negates its ellipticity.
  Metacalibration(const Stamp& stamp, const Image& second_noise, bool turned);

  /// To first order in the shear, which is all that a central difference keeps.
  [[nodiscard]] Stamp sheared(float g1, float g2) const;

 private:
  Image psf_;
  float sigma_;
  /// The unsheared image, and its derivatives by g1 and g2.
  std::array<Image, 3> terms_;
};

}  // namespace skysharp::shear
