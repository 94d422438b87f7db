#pragma once

#include <cstdint>
#include <string>

#include "skysharp/core/image.hpp"

namespace skysharp::plot {

/// Indices into one fixed palette, where 0 is the grey of a missing pixel. Row 0 is at the bottom,
/// as in FITS.
using Picture = Pixels<std::uint8_t>;

/// From black through red to white at `peak`, on an asinh scale that is linear up to `softening`
/// times the peak.
Picture glow(const Image& pixels, float peak, float softening = 0.1F);
/// Up to the image's own peak.
Picture glow(const Image& pixels);
/// From blue at -limit through white to red at +limit.
Picture balance(const Image& pixels, float limit);

/// The mean of the finite pixels in each square of `factor` x `factor`.
Image binned(const Image& pixels, Index factor);
/// The least factor that brings a box within `side` x `side`.
Index binning_for(const Box& box, Index side);

/// The bytes of a PNG file.
std::string png(const Picture& picture);

}  // namespace skysharp::plot
