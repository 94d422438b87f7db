#include "sky/likelihood.hpp"

#include <cmath>

#include "math/inpainting.hpp"

namespace skysharp {
namespace {

constexpr Index kMargin = 8;
/// See math::choose_lambda.
constexpr float kCaution = 1.4F;
/// The misfit, in sigma, that a filled pixel may keep.
constexpr float kFillTolerance = 0.3F;

/// Whether any strip of 2 x 8 pixels on the border holds light at 4 sigma.
bool has_bright_border(const Image& pixels, float sigma) {
  constexpr Index kLength = kWindowGranularity;
  const float limit = 4 * sigma * std::sqrt(2.F * kLength);
  const auto bright = [limit](const auto& strip) { return std::abs(strip.sum()) > limit; };
  for (Index col = 0; col < pixels.cols(); col += kLength) {
    if (bright(pixels.block<2, kLength>(0, col)) ||
        bright(pixels.block<2, kLength>(pixels.rows() - 2, col))) {
      return true;
    }
  }
  for (Index row = 0; row < pixels.rows(); row += kLength) {
    if (bright(pixels.block<kLength, 2>(row, 0)) ||
        bright(pixels.block<kLength, 2>(row, pixels.cols() - 2))) {
      return true;
    }
  }
  return false;
}

}  // namespace

Likelihood::Likelihood(const Stamp& stamp, const Box& window)
    : stamp_(stamp), window_(window), grid_(window) {
  const Noise& noise = stamp.noise;
  Image pixels = cut(stamp.pixels, window, kMissing) * (1 / noise.sigma);
  bool complete = all_finite(pixels);
  Image bridged = pixels;
  if (!complete) math::bridge_gaps(bridged);
  if (has_bright_border(bridged, noise.large_scale_sigma() / noise.sigma)) {
    grid_ = window.grown(kMargin);
    pixels = cut(pixels, grid_.within(window), kMissing);
    complete = false;
  }

  frequencies_ = math::frequencies(grid_.rows, grid_.cols);
  target_ = target_transfer(grid_.rows, grid_.cols);
  whitened_psf_ = psf_ = math::transfer_function(stamp.psf, grid_.rows, grid_.cols);
  if (!noise.white()) {
    whitener_ = math::transfer_function(noise.whitener, grid_.rows, grid_.cols);
    whitened_psf_ *= whitener_;
  }
  misfit_.power = whitened_psf_.abs2();
  observed_pixels_ = static_cast<float>(pixels.size());
  if (!complete) fill(pixels);
  set_data(pixels);
  excess_ = measure_excess();
  if (excess_ > 1) set_data(pixels / excess_);
}

/// No sky has more amplitude in any mode than its total flux, so where the PSF would take even that
/// below the noise, what is left is noise.
float Likelihood::measure_excess() const {
  constexpr float kFewestModes = 16;
  const float passed = 0.1F * misfit_.power.maxCoeff();
  const Image most_signal = (data_power_ / misfit_.power.max(passed)).maxCoeff() * misfit_.power;
  const Image quiet = (most_signal < 1).cast<float>();
  const float modes = quiet.sum();
  if (modes < kFewestModes) return 1;
  const float power = (quiet * (data_power_ - most_signal)).sum() / modes;
  return std::sqrt(std::max(power / (1.1F + 3 / std::sqrt(modes)), 1.F));
}

void Likelihood::set_data(const Image& pixels) {
  data_ = math::fft(pixels);
  if (whitener_.size() > 0) data_ *= whitener_;
  misfit_.matched = whitened_psf_.conjugate() * data_;
  data_power_ = data_.abs2() * (1 / observed_pixels_);
  cautious_lambda_.reset();
}

/// The filled pixels are those that the Tikhonov solution predicts, so they do not pull on it.
/// That solution's lambda depends on them in turn, hence a second round after a large change.
void Likelihood::fill(Image& pixels) {
  const Image missing = 1 - pixels.isFinite().cast<float>();
  observed_pixels_ = std::max(observed_pixels_ - missing.sum(), 1.F);
  math::bridge_gaps(pixels);
  for (int round = 0; round < (grid_ == window_ ? 1 : 2); ++round) {
    set_data(pixels);
    const Image penalty = linear_penalty();
    Image precision = penalty / (misfit_.power + penalty);
    if (whitener_.size() > 0) precision *= whitener_.abs2();
    math::inpaint(pixels, missing, precision, kFillTolerance);
  }
}

Image Likelihood::penalty_of(Penalty penalty) const {
  if (penalty == Penalty::identity) return Image::Ones(psf_.rows(), psf_.cols());
  Image smooth = 1e3F * frequencies_->cubed + 1e-4F;
  smooth(0, 0) = 1e-12F;
  return smooth;
}

float Likelihood::mean_over_modes(const Image& values) const {
  return (values * frequencies_->multiplicity).sum() / static_cast<float>(grid_.area());
}

float Likelihood::cautious_lambda() const {
  if (!cautious_lambda_) {
    cautious_lambda_ = math::choose_lambda(math::LambdaRule::sure, data_power_,
                                           misfit_.power / penalty_of(Penalty::smooth),
                                           frequencies_->multiplicity, kCaution);
  }
  return *cautious_lambda_;
}

float Likelihood::lambda(Penalty penalty, const LambdaChoice& choice) const {
  /// Of the largest |H|^2. Below it, the estimate of the risk is only noise.
  constexpr float kPassed = 1e-2F;
  if (!choice.rule) return choice.multiplier;
  const Image& power = misfit_.power;
  Image weight = frequencies_->multiplicity;
  if (choice.projected) weight *= (power > kPassed * power.maxCoeff()).select(power.inverse(), 0);
  return choice.multiplier *
         math::choose_lambda(*choice.rule, data_power_, power / penalty_of(penalty), weight);
}

Image Likelihood::linear_penalty() const { return cautious_lambda() * penalty_of(Penalty::smooth); }

Image Likelihood::linear_sky() const {
  return math::inverse_fft(misfit_.matched, (misfit_.power + linear_penalty()).inverse());
}

Image Likelihood::through_target(const Image& sky) const {
  return window_of(math::fft(sky), target());
}

Likelihood::Filter Likelihood::filter(Penalty penalty, float lambda) const {
  return {target() / (misfit_.power + lambda * penalty_of(penalty))};
}

Image Likelihood::window_of(const math::Spectrum& spectrum, const Image& gain) const {
  Image filtered = math::inverse_fft(spectrum, gain);
  if (grid_ == window_) return filtered;
  return crop(filtered, window_.within(grid_));
}

float Likelihood::noise_after(const Filter& filter) const {
  return std::sqrt(mean_over_modes(filter.gain * misfit_.power * filter.gain));
}

float Likelihood::sharpness(const Filter& filter) const {
  return mean_over_modes(filter.gain * misfit_.power) / mean_over_modes(target());
}

math::Spectrum Likelihood::sky_of(const Image& restored) const {
  if (grid_ == window_) return math::fft(restored) * target().inverse();
  // Light beyond the window is blurred into it. The linear solution stands in for that light.
  Image extended =
      math::inverse_fft(misfit_.matched, filter(Penalty::smooth, cautious_lambda()).gain);
  crop(extended, window_.within(grid_)) = restored;
  return math::fft(extended) * target().inverse();
}

Image Likelihood::reconciled(const Image& restored) const {
  /// Holds back the lowest frequencies too, where a faint object's residual is only noise.
  constexpr float kFloor = 5;
  const math::Spectrum predicted = sky_of(restored) * whitened_psf_;
  const math::Spectrum residual = data_ - predicted;
  const Image penalty = penalty_of(Penalty::smooth) + kFloor;
  const float lambda =
      math::choose_lambda(math::LambdaRule::sure, residual.abs2() * (1 / observed_pixels_),
                          misfit_.power / penalty, frequencies_->multiplicity, kCaution);
  Image gain = target() / (misfit_.power + lambda * penalty);

  // The data's sum is the better total flux at both ends: where it is more exact than a network,
  // and where there may be no object, so that any prior would bias the flux upwards.
  constexpr float kFluxError = 0.01F;
  constexpr float kSureDetection = 6;
  const float error_over_noise = std::norm(kFluxError * predicted(0)) / observed_pixels_;
  const float doubt =
      std::min((kSureDetection - std::sqrt(mean_over_modes(predicted.abs2()))) / 2, 1.F);
  const float trust = std::max(error_over_noise / (1 + error_over_noise), doubt);
  gain(0) = std::max(gain(0), trust / (misfit_.power(0) + 1e-6F));
  return restored + window_of(whitened_psf_.conjugate() * residual, gain);
}

Fit Likelihood::fit(const Image& restored) const {
  const math::Spectrum sky = sky_of(restored);
  const math::Spectrum predicted = sky * whitened_psf_;
  const Image reconvolved = math::inverse_fft(sky * psf_);
  return {excess_ * std::sqrt(mean_over_modes(predicted.abs2())),
          excess_ * excess_ * mean_over_modes((data_ - predicted).abs2()) / observed_pixels_,
          crop(reconvolved, window_.within(grid_))};
}

}  // namespace skysharp
