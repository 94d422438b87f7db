#pragma once

namespace skysharp::methods {

/// How the scatter of a measure follows from that of a linear restoration. A method with a prior
/// makes up for what the filter loses, which scales the noise up with the signal; and where the
/// data say little it falls back on that prior, so its scatter levels off.
struct ErrorLaw {
  double scale = 1;
  double recovery = 0;  ///< the power of the filter's loss that is made up
  double ceiling = 1;   ///< of the scatter in g, or in the size's logarithm
};

/// `train` fits it for a model, and `skysharp_calibrate` for any method.
struct Calibration {
  ErrorLaw size{};
  ErrorLaw shape{};
};

}  // namespace skysharp::methods
