#pragma once

#include <string>
#include <vector>

#include "methods/calibration.hpp"
#include "nn/architecture.hpp"

namespace skysharp::methods {

/// The objects that a model was trained on.
struct Domain {
  double snr_min = 3;
  double snr_max = 10000;
  double fwhm_min = 1.5;  ///< of the PSF, in pixels
  double fwhm_max = 8;
};

/// A trained network, with all that is needed to use it.
struct Model {
  std::string method;
  nn::Design design;
  Domain domain;
  std::vector<float> parameters;
  Calibration calibration{};

  /// Throws InputError if the design does not suit the method.
  [[nodiscard]] nn::Architecture architecture() const;
  /// From parameters for that version of the preprocessing: the inputs that are newer get weights
  /// of zero. Throws InputError for an unknown version.
  void migrate(std::int64_t version);
};

}  // namespace skysharp::methods
