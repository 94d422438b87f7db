#pragma once

#include "extended/problem.hpp"

namespace skysharp::extended {

/// What a PSF h is expected to be: the penalty is half the mean over the frequencies of
/// stiffness |H - centre|^2, plus half of negativity h^2 at each negative pixel.
struct PsfPrior {
  Image stiffness;
  LineSpectrum centre;
  float negativity = 0;
};

/// Fits PSFs to images of a known object.
class PsfFit {
 public:
  PsfFit(const Grid& grid, const Image& object);

  /// The circular mean of the object's power spectrum.
  [[nodiscard]] const Image& power() const { return power_; }

  /// Moves the PSF towards the minimum of the weighted misfit (Eq. 7) and the penalty, within its
  /// own pixels, by that many steps of conjugate gradients.
  void improve(Image& psf, const Image& pixels, const Image& weights, const PsfPrior& prior,
               int steps) const;

 private:
  const Grid& grid_;
  const Image& object_;
  LineSpectrum spectrum_;
  Image power_;
};

}  // namespace skysharp::extended
