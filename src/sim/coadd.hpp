#pragma once

#include <vector>

#include "core/random.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::sim {

/// A few dithered exposures on wider pixels, each interpolated or drizzled onto a square grid. Its
/// noise is correlated, and its PSF differs from place to place.
class Coadd {
 public:
  /// The exposures' pixels are `width` of the grid's wide.
  Coadd(Random& random, Index size, double width);

  /// The coadd of that light. Its noise has a sigma of 1 on blank sky; for `shot` see `with_noise`.
  [[nodiscard]] Image observe(Random& random, const Image& light, double shot) const;
  /// The exposures' PSF as the coadd shows it: on average over the grid, or else in one star, which
  /// fell elsewhere on their pixels than the object.
  [[nodiscard]] Image psf(const Image& of_exposures, bool averaged) const;
  /// The factor by which the norm of light on the grid overstates its SNR.
  [[nodiscard]] float redundancy() const;

 private:
  /// Along one axis.
  struct Resampling {
    Eigen::MatrixXf to_exposure;
    Eigen::MatrixXf to_grid;
  };
  struct Exposure {
    Resampling down;
    Resampling across;
  };

  std::vector<Exposure> exposures_;
  float width_;
  float sigma_ = 0;  ///< of the mean of exposures whose noise has a sigma of 1
};

}  // namespace skysharp::sim
