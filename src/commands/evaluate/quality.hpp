#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::commands {

/// How like its truth an image is, after Baena Galle, Nunez and Gladysz (2013). The means are over
/// the pixels within 6 steps of the object, which is where the truth is positive.
struct Quality {
  double mse = 0;    ///< Eq. 22
  double psnr = 0;   ///< Eq. 23, in dB, with the truth's peak as the range
  double mssim = 0;  ///< Eq. 21
  Image squared_error;
  Image psnr_map;
  Image ssim_map;  ///< Eq. 17, in windows of 4 x 4
};

/// Both must be finite and of one size, and the truth must have a positive pixel.
Quality quality_of(const Image& image, const Image& truth);

}  // namespace skysharp::commands
