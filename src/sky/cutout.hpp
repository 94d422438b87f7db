#pragma once

#include "sky/psf.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/flags.hpp"

namespace skysharp {

/// One source's pixels, ready for a method. Boxes are in the stamp's pixels.
struct Cutout {
  Flags flags = 0;
  Stamp stamp{};
  /// For shear, in a field: the pixels again, in a square that is centred on the object.
  Patch square{};
  Patch second_noise{};  ///< for shear: another realisation of the noise, if the input has one
  Box window{};          ///< covers the object's significant light
  Box light{};           ///< that light without a margin; empty for a ready-cut stamp
  Image support{};  ///< over the window: 1 on that light, fading to 0; empty for a ready-cut stamp
  PsfRepair psf_repair{};
  bool ready_cut = false;
  /// The stamp's first pixel, in those of the field.
  Index top = 0;
  Index left = 0;
  double unit = 1;             ///< see Observation
  double sky = 0;              ///< that was subtracted, in the field's units
  double masked_fraction = 0;  ///< of the pixels on and around the light
  double neighbour_light = 0;  ///< the fraction of the light on the object that was not its own
};

}  // namespace skysharp
