#pragma once

#include "extended/edge_fit.hpp"

namespace skysharp::extended {

/// Fits the sky's level and the strength of the PSF's halo to the dark sky around the object, where
/// all the light is the halo's. It changes the problem's sky and the fit's PSF only as far as the
/// data allow, and notes what it did.
void recalibrate(Problem& problem, EdgeFit& fit);

}  // namespace skysharp::extended
