#pragma once

#include "sky/stamp.hpp"

namespace skysharp::sim {

/// Adds noise whose sigma is 1 on blank sky. `shot` is the variance that a unit of light adds,
/// which is 1 over the root of the sky's electrons. Few of those are drawn as counts.
Image with_noise(Random& random, const Image& light, double shot);

/// Adds cosmic rays: hot pixels and short tracks, which no PSF has blurred.
void add_cosmic_rays(Random& random, Image& pixels);

/// Makes noisy columns, an edge between two depths, the grain of a drizzled weight map, or the shot
/// noise of a neighbour that was subtracted. The stamp's variance declares them.
void make_uneven(Random& random, Stamp& stamp);

/// Loses dead pixels, a dead column, or the border of a stamp that is smaller than its window.
void lose_pixels(Random& random, Image& pixels);

}  // namespace skysharp::sim
