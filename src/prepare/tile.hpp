// From the pixels of a part of a field, as they were read, to an observation that is ready to cut.

#pragma once

#include <string>

#include "sky/scene.hpp"

namespace skysharp::prepare {

/// Sets the weights from a map of that `--weight-type`, and makes the pixels that it rules out
/// missing.
void apply_weights(Observation& tile, Image map, const std::string& type);
/// Makes the pixels from that level up missing, and remembers them. 0 is no level.
void apply_saturation(Observation& tile, float level);

/// Discards padding, subtracts the sky, and measures the noise. A sky that is `given` is taken.
/// Otherwise it is estimated in cells of about `sky_cell` pixels, unless that is 0.
void prepare_tile(Observation& tile, const Image& given_sky, Index sky_cell);

/// On its blank sky, with its weights. Without blank sky, weights that are absolute are believed.
void measure_noise(Observation& tile);

/// The noise that a prepared tile has, over what its weights declare; NaN if either is unknown.
float noise_over_declared(const Observation& tile);

/// Of positions within `box`. Those within a pixel of an earlier one are the same neighbour again,
/// and each would cost time for every object near it.
Positions without_duplicates(const Positions& positions, const Box& box);

}  // namespace skysharp::prepare
