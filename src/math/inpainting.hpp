#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// Replaces each run of non-finite pixels by a straight line between its two ends, along the rows
/// and then along the columns. The image is taken to be periodic.
void bridge_gaps(Image& image);

/// What is known of the pixels that may move.
struct LoosePixels {
  Image mask;      ///< 1 at them, and 0 elsewhere
  Image measured;  ///< their values, or anything finite
  Image weight;    ///< the inverse variance of those; 0 for a missing pixel
};

/// Moves the loose pixels to their most probable values, given the others, under the stationary
/// Gaussian prior whose inverse power spectrum is `precision`. It stops when the gradient is below
/// `tolerance` at all of them.
void inpaint(Image& image, const LoosePixels& loose, const Image& precision, float tolerance);

}  // namespace skysharp::math
