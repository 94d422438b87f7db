#pragma once

#include "math/fft.hpp"
#include "sky/noise.hpp"
#include "sky/weights.hpp"

namespace skysharp {

/// All that a window holds besides the sky seen through its PSF:
///
/// - the noise that was declared or measured on blank sky, with its weights and correlations;
/// - shot noise beyond that, in proportion to the light: from the gain, or else as the data show
/// it;
/// - power that no sky could have sent through the PSF, which comes from resampling, from a PSF
///   that is too wide, or from a cosmic ray;
/// - the error that every PSF has, and those of sampling and resampling, in proportion to the light
/// in each mode.
///
/// Pixels are in units of the stamp's sigma.
class NoiseModel {
 public:
  struct Evidence {
    const Image& pixels;             ///< with none missing
    const math::Spectrum& spectrum;  ///< of those
    const Weights& weights;
    const Image& psf_power;  ///< |H|^2
    const Image& colour;     ///< the power spectrum of the blank sky's noise
    const Noise& noise;
  };

  NoiseModel() = default;
  /// `caution` adds white noise of that share of the brightest pixel.
  NoiseModel(const Evidence& evidence, float caution);

  Image power;      ///< for each mode, as the variance of the white noise that has as much
  Image error;      ///< the part of that which is not random
  float level = 1;  ///< the mean variance of a pixel, without the error in proportion to the light
  float shot = 0;   ///< the variance that a unit of light adds to its pixel
  /// The share of its light by which a pixel may differ from the best model.
  float relative_error = 0;
  Image most_sky;  ///< the most power that the data leave the sky in each mode, in the same units
  Image quiet;     ///< near 1 for the modes that hold only noise, and near 0 for the others
  Image light;     ///< the pixels, without the quiet modes
  /// What those modes hold at each pixel, in its sigmas. A cosmic ray stands out in it.
  Image stray;

  /// Of each pixel's noise, where the declared variance and the light are these.
  [[nodiscard]] Image variance(const ImageView& declared, const ImageView& model) const {
    return declared + shot * model.max(0.F);
  }
};

}  // namespace skysharp
