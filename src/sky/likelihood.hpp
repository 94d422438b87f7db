#pragma once

#include <cstdint>
#include <optional>

#include "math/lambda.hpp"
#include "math/misfit.hpp"
#include "sky/noise_model.hpp"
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

/// What a restoration predicts for the window's pixels, in units of the likelihood's sigma.
struct Fit {
  float snr;  ///< the norm of the reconvolved result over the blank sky's noise
  Image reconvolved;
  Image variance;  ///< of each pixel's noise, shot noise included
  /// The result's power in the modes that the data do not show, over the most that they allow.
  float fine_structure;
};

/// All that a method may know of the data: one window of a stamp in Fourier space, weighted by its
/// NoiseModel, and in units of `sigma`. Missing and doubtful pixels are filled, and light that
/// crosses the window's edge is continued beyond it, so that neither rings. Not for use by several
/// threads.
class Likelihood {
 public:
  /// The window may reach beyond the stamp, which must outlive the likelihood. For `caution`, see
  /// NoiseModel.
  Likelihood(const Stamp& stamp, const Box& window, float caution = 0);

  [[nodiscard]] const Stamp& stamp() const { return stamp_; }
  [[nodiscard]] const Box& window() const { return window_; }

  /// The root of the mean variance of the window's pixels.
  [[nodiscard]] float sigma() const { return stamp_.noise.sigma * std::sqrt(noise_.level); }
  [[nodiscard]] float caution() const { return caution_; }
  /// These two cover the grid.
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] const NoiseModel& noise() const { return noise_; }
  /// The window's part of an image that covers the grid.
  [[nodiscard]] Image window_of(Image image) const;

  /// The pixels that are transformed: the window, with a margin if light crosses its edge.
  [[nodiscard]] const Box& grid() const { return grid_; }
  [[nodiscard]] const math::Frequencies& frequencies() const { return *frequencies_; }
  /// The target's transfer function.
  [[nodiscard]] const Image& target() const { return target_->transfer; }
  /// All that the likelihood of a sky depends on.
  [[nodiscard]] const math::Misfit& misfit() const { return misfit_; }
  /// The window of the image whose transform is spectrum x gain.
  [[nodiscard]] Image window_of(const math::Spectrum& spectrum, const Image& gain) const;

  /// The window of a sky of points on the grid's pixels, seen through the target PSF.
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
  /// The share of the noise's variance that stays in the residual of that image.
  [[nodiscard]] float noise_left(const Filter& filter) const;
  /// The peak of a filtered point source, as a fraction of the target's.
  [[nodiscard]] float sharpness(const Filter& filter) const;

  /// Adds to a restoration the Tikhonov solution of what it leaves unexplained, as far as SURE
  /// finds that significant.
  [[nodiscard]] Image reconciled(const Image& restored) const;
  /// Adds a level. The data's sum is the better total flux at both ends: where it is more exact
  /// than a network, and where there may be no object, so that any prior would bias the flux
  /// upwards.
  [[nodiscard]] Image with_observed_flux(Image restored) const;

  [[nodiscard]] Fit fit(const Image& restored) const;

 private:
  [[nodiscard]] Image penalty_of(Penalty penalty) const;
  [[nodiscard]] float mean_over_modes(const Image& values) const;
  /// The transform of the sky itself, without the target PSF.
  [[nodiscard]] math::Spectrum sky_of(const Image& restored) const;
  [[nodiscard]] float fine_structure_of(const math::Spectrum& sky) const;
  void set_data(const Image& pixels);
  void fill(Image& pixels, const Image& measured);

  const Stamp& stamp_;
  Box window_;
  Box grid_;
  Weights weights_;
  float caution_;
  std::shared_ptr<const math::Frequencies> frequencies_;
  std::shared_ptr<const Target> target_;
  math::Spectrum psf_;   ///< H
  Image psf_power_;      ///< |H|^2
  Image colour_;         ///< the power spectrum of the blank sky's noise
  math::Spectrum data_;  ///< Y
  NoiseModel noise_;
  Image precision_;  ///< of each mode of the data
  math::Misfit misfit_;
  Image data_power_;  ///< in units of the noise's
  mutable std::optional<float> cautious_lambda_;
};

}  // namespace skysharp
