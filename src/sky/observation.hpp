#pragma once

#include <cstdint>
#include <memory>

#include "sky/mapping.hpp"
#include "sky/noise.hpp"
#include "sky/psf.hpp"

namespace skysharp {

/// For each pixel, the number of an object.
using Labels = Pixels<std::int32_t>;

/// A part of one exposure, on its own pixels. Each map is empty if there is none.
struct Observation {
  Box box;         ///< within the exposure
  Image pixels{};  ///< NaN is missing
  std::shared_ptr<const Psf> psf{};
  std::shared_ptr<const Mapping> mapping{};  ///< null if it is not known

  /// Each pixel's weight, as its sigma over that of the quietest pixels. Without a map of weights,
  /// `prepare` measures it, and leaves it empty where the noise is even.
  Image relative_sigma{};
  /// The sigma of those, if the weights are absolute.
  float declared_sigma = kMissing;
  double gain = 0;  ///< electrons for each unit of the pixels as they were read; 0 if not known
  Mask saturated{};
  Labels segmentation{};
  Image second_noise{};  ///< for shear: another realisation of the noise

  // The rest is found by `prepare`.

  /// A power of two that the pixels were divided by, so that their squares fit in a float.
  double unit = 1;
  Image sky{};            ///< that was subtracted
  NoiseEstimate noise{};  ///< of the pixels over `relative_sigma`
};

}  // namespace skysharp
