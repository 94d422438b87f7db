#pragma once

#include <cstdint>
#include <vector>

#include "skysharp/core/numbers.hpp"

namespace skysharp::psf {

struct StarCandidate {
  float size_ratio;  ///< its size in the data over that of the PSF model
  float snr;
};

struct StellarLocus {
  std::int64_t stars = 0;        ///< 0 if none stand out
  double size_ratio = kMissing;  ///< their median
};

/// Finds a field's stars without trusting its PSF model: they are a crowd of one size, with little
/// that is smaller, and significantly fewer objects that are slightly larger. Failing
/// that, they are the objects that are smaller than the model.
StellarLocus find_stars(const std::vector<StarCandidate>& candidates);

}  // namespace skysharp::psf
