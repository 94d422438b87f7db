#pragma once

#include <vector>

#include "sky/psf.hpp"

namespace skysharp::psf {

/// From a PSF image as users have it to one on the observation's pixels, which are 1 / `step` of
/// its own wide. Sky that is left in it is removed, and its noisy wings are smoothed. Its origin is
/// pixel [rows / 2, cols / 2], or for an even side the middle of the image if the core is nearer to
/// that. A core over half a pixel from there becomes the origin itself. An image that cannot be a
/// PSF stays one that `psf_fault` refuses.
PsfImage clean(Image image, double step = 1);

/// The same for a PSF and the terms by which it varies, which are treated as the first is.
std::vector<PsfImage> clean(std::vector<Image> terms, double step);

}  // namespace skysharp::psf
