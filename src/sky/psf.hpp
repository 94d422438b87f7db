#pragma once

#include <cmath>
#include <span>

#include "skysharp/core/image.hpp"

namespace skysharp {

/// What was wrong with a PSF as it was given, and has been mended.
struct PsfRepair {
  /// The (x, y) of its origin from pixel [rows / 2, cols / 2], in the observation's pixels.
  Eigen::Vector2d offset{0, 0};
  double sky = 0;  ///< as a share of its peak
};

struct PsfImage {
  Image pixels;
  PsfRepair repair{};
};

/// The PSF of an observation, from any source. Safe to use from any thread.
class Psf {
 public:
  virtual ~Psf() = default;

  /// On the observation's pixels, with its origin at [rows / 2, cols / 2], and not normalised.
  /// `attributes` are what it depends on besides the position (x, y), such as a colour.
  [[nodiscard]] virtual PsfImage at(const Eigen::Vector2d& pixel,
                                    std::span<const double> attributes) const = 0;
};

/// Why an image cannot be a PSF; null if it can. Its sum must exceed that share of its pixels'
/// magnitudes.
template <class Array>
const char* psf_fault(const Array& psf, typename Array::Scalar least_share = 0.1F) {
  const auto sum = psf.sum();
  if (!std::isfinite(sum)) return "the PSF has pixels that are not finite";
  const auto magnitude = psf.abs().sum();
  if (magnitude == 0) return "the PSF is empty: all its pixels are 0";
  return sum > least_share * magnitude ? nullptr
                                       : "the PSF's light is negative, or lost in its noise";
}

/// Scales a PSF to unit sum. False if it has a fault.
[[nodiscard]] inline bool normalise_psf(Image& psf) {
  if (psf_fault(psf) != nullptr) return false;
  psf /= psf.sum();
  return true;
}

}  // namespace skysharp
