#pragma once

#include "skysharp/core/observation.hpp"
#include "skysharp/math/fft.hpp"

namespace skysharp::pipeline {

/// A window that is seen through the usual target, as it would be through one of this FWHM.
inline Image widened(const Image& restored, double fwhm) {
  const double sigma = std::sqrt(fwhm * fwhm - kTargetFwhm * kTargetFwhm) / kFwhmPerSigma;
  const Box padded = Box::of(restored).grown(round_up(std::lround(4 * sigma) + 1, 4));
  const Image blurred =
      math::inverse_fft(math::fft(cut(restored, padded)),
                        math::frequencies(padded.rows, padded.cols).gaussian(sigma));
  return crop(blurred, Box::of(restored).within(padded));
}

}  // namespace skysharp::pipeline
