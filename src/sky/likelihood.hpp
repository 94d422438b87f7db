#pragma once

#include <cstdint>
#include <optional>

#include "math/lambda.hpp"
#include "math/misfit.hpp"
#include "sky/stamp.hpp"

namespace skysharp {

/// L in the Tikhonov filter H* / (|H|^2 + lambda L).
enum class Penalty : std::uint8_t {
  identity,  ///< the paper's, which loses flux: Sureau et al. (2020), Eq. 11
  smooth,    ///< (|f| / 0.1)^3 + 1e-4, and nothing on the total flux
};

struct LambdaChoice {
  /// With no rule, lambda is the multiplier itself.
  std::optional<math::LambdaRule> rule = math::LambdaRule::sure;
  /// Judges the error in the sky, on the modes that the PSF passes, and not that in the data.
  bool projected = false;
  float multiplier = 1;
};

/// How well a restoration explains the data.
struct Fit {
  float snr;   ///< the norm of the reconvolved result over the noise
  float chi2;  ///< for each observed pixel of the window
  Image reconvolved;
};

/// All that a method may know of the data: one window of a stamp in Fourier space, whitened, and in
/// units of `sigma`. Missing pixels are filled, and light that crosses the window's edge is
/// continued beyond it, so that neither rings. Not for use by several threads.
///
/// The networks were trained on what it gives: after a change, raise their preprocessings'
/// versions.
class Likelihood {
 public:
  /// The window may reach beyond the stamp, which must outlive the likelihood.
  Likelihood(const Stamp& stamp, const Box& window);

  [[nodiscard]] const Stamp& stamp() const { return stamp_; }
  [[nodiscard]] const Box& window() const { return window_; }

  /// The stamp's noise, or more if the window holds power that cannot have passed the PSF: a
  /// cosmic ray, a bright star's shot noise, or an error in the PSF.
  [[nodiscard]] float sigma() const { return stamp_.noise.sigma * excess_; }

  /// The pixels that are transformed: the window, with a margin if light crosses its edge.
  [[nodiscard]] const Box& grid() const { return grid_; }
  [[nodiscard]] const math::Frequencies& frequencies() const { return *frequencies_; }
  /// The target's transfer function.
  [[nodiscard]] const Image& target() const { return *target_; }
  /// All that the likelihood of a sky depends on.
  [[nodiscard]] const math::Misfit& misfit() const { return misfit_; }
  /// The window of the image whose transform is spectrum x gain.
  [[nodiscard]] Image window_of(const math::Spectrum& spectrum, const Image& gain) const;

  /// The window of a sky that covers the grid, seen through the target PSF.
  [[nodiscard]] Image through_target(const Image& sky) const;

  [[nodiscard]] float lambda(Penalty penalty, const LambdaChoice& choice) const;
  /// SURE's lambda for the smooth penalty, with a margin for an error of 20% in the noise.
  [[nodiscard]] float cautious_lambda() const;

  /// lambda L of a cautious Tikhonov solution, and that solution's sky on the grid.
  [[nodiscard]] Image linear_penalty() const;
  [[nodiscard]] Image linear_sky() const;

  /// A Tikhonov filter, followed by the target PSF.
  struct Filter {
    Image gain;  ///< G / (|H|^2 + lambda L)
  };
  [[nodiscard]] Filter filter(Penalty penalty, float lambda) const;
  /// The filtered window.
  [[nodiscard]] Image apply(const Filter& filter) const {
    return window_of(misfit_.matched, filter.gain);
  }
  /// The sigma of the noise in that image.
  [[nodiscard]] float noise_after(const Filter& filter) const;
  /// The peak of a filtered point source, as a fraction of the target's.
  [[nodiscard]] float sharpness(const Filter& filter) const;

  /// Adds to a restoration the Tikhonov solution of what it leaves unexplained, as far as SURE
  /// finds that significant. That matters for bright objects, whose coarse structure the data fix
  /// more exactly than a network can.
  [[nodiscard]] Image reconciled(const Image& restored) const;

  [[nodiscard]] Fit fit(const Image& restored) const;

 private:
  [[nodiscard]] Image penalty_of(Penalty penalty) const;
  [[nodiscard]] float mean_over_modes(const Image& values) const;
  /// The transform of the sky itself, without the target PSF.
  [[nodiscard]] math::Spectrum sky_of(const Image& restored) const;
  void set_data(const Image& pixels);
  void fill(Image& pixels);
  [[nodiscard]] float measure_excess() const;

  const Stamp& stamp_;
  Box window_;
  Box grid_;
  std::shared_ptr<const math::Frequencies> frequencies_;
  std::shared_ptr<const Image> target_;
  float observed_pixels_ = 0;
  float excess_ = 1;
  math::Spectrum whitener_;      ///< empty for white noise
  math::Spectrum psf_;           ///< before whitening
  math::Spectrum whitened_psf_;  ///< H
  math::Spectrum data_;          ///< Y
  math::Misfit misfit_;
  Image data_power_;  ///< in units of the noise's
  mutable std::optional<float> cautious_lambda_;
};

}  // namespace skysharp
