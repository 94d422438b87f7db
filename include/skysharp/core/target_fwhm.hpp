#pragma once

namespace skysharp {

/// "Restored" means seen through a round Gaussian of this FWHM, in pixels.
inline constexpr double kTargetFwhm = 1.4;

}  // namespace skysharp
