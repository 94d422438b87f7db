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
/// A pixel of less weight than this is as good as missing.
constexpr float kLeastWeight = 1e-3F;
/// Of the window.
constexpr float kLargeFill = 0.15F;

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

Likelihood::Likelihood(const Stamp& stamp, const Box& window, float caution)
    : stamp_(stamp), window_(window), grid_(window), caution_(caution) {
  const Noise& noise = stamp.noise;
  const auto variance = [&] {
    return stamp.variance.size() == 0 ? Image() : cut(stamp.variance, grid_, 1);
  };
  Image measured = cut(stamp.pixels, window, kMissing) * (1 / noise.sigma);
  weights_ = Weights(measured, variance());
  Image pixels = weights_.bridged(measured);
  if (has_bright_border(pixels, noise.large_scale_sigma() / noise.sigma)) {
    grid_ = window.grown(kMargin);
    measured = cut(measured, grid_.within(window), kMissing);
    weights_ = Weights(measured, variance());
    pixels = weights_.bridged(measured);
  }

  frequencies_ = math::frequencies(grid_.rows, grid_.cols);
  target_ = target_of(grid_.rows, grid_.cols);
  psf_ = math::transfer_function(stamp.psf, grid_.rows, grid_.cols);
  psf_power_ = psf_.abs2();
  colour_ = noise.colour(grid_.rows, grid_.cols);
  if (!weights_.all_firm) fill(pixels, measured);
  set_data(pixels);
}

void Likelihood::set_data(const Image& pixels) {
  data_ = math::fft(pixels);
  noise_ = NoiseModel({pixels, data_, weights_, psf_power_, colour_, stamp_.noise}, caution_);
  data_ *= 1 / std::sqrt(noise_.level);
  precision_ = noise_.level / noise_.power;
  misfit_ = {psf_.conjugate() * data_ * precision_, psf_power_ * precision_};
  data_power_ = data_.abs2() * precision_ * (1 / weights_.observed);
  cautious_lambda_.reset();
}

/// A missing pixel becomes what the Tikhonov solution predicts, so it does not pull on that. The
/// solution's lambda depends on the filled pixels in turn, hence a second round after a large
/// change.
void Likelihood::fill(Image& pixels, const Image& measured) {
  const math::LoosePixels loose{1 - weights_.firm, measured.isFinite().select(measured, 0),
                                weights_.hold()};
  // A smooth error pulls on a noisy pixel only as hard as that pixel's weight.
  const bool weighted = (loose.weight > kLeastWeight).any();
  const float tolerance = kFillTolerance * (weighted ? kLeastWeight : 1);
  const bool large = grid_ != window_ || (weighted && loose.mask.mean() > kLargeFill);
  for (int round = 0; round < (large ? 2 : 1); ++round) {
    set_data(pixels);
    const Image penalty = linear_penalty();
    math::inpaint(pixels, loose, penalty / ((misfit_.power + penalty) * noise_.power),
                  tolerance / std::sqrt(noise_.level));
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
  return window_of(math::fft(sky), target_->sampled);
}

Likelihood::Filter Likelihood::filter(Penalty penalty, float lambda) const {
  return {target() / (misfit_.power + lambda * penalty_of(penalty))};
}

Image Likelihood::window_of(Image image) const {
  if (grid_ == window_) return image;
  return crop(image, window_.within(grid_));
}

Image Likelihood::window_of(const math::Spectrum& spectrum, const Image& gain) const {
  return window_of(math::inverse_fft(spectrum, gain));
}

float Likelihood::noise_after(const Filter& filter) const {
  return std::sqrt(mean_over_modes(filter.gain * misfit_.power * filter.gain));
}

float Likelihood::noise_left(const Filter& filter) const {
  return mean_over_modes((1 - filter.gain * misfit_.power / target()).square() * colour_) /
         mean_over_modes(colour_);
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
  const math::Spectrum residual = data_ - sky_of(restored) * psf_;
  const Image penalty = penalty_of(Penalty::smooth) + kFloor;
  const float lambda = math::choose_lambda(
      math::LambdaRule::sure, residual.abs2() * precision_ * (1 / weights_.observed),
      misfit_.power / penalty, frequencies_->multiplicity, kCaution);
  return with_observed_flux(restored +
                            window_of(psf_.conjugate() * residual,
                                      target() * precision_ / (misfit_.power + lambda * penalty)));
}

Image Likelihood::with_observed_flux(Image restored) const {
  constexpr float kFluxError = 0.01F;
  constexpr float kSureDetection = 6;
  const math::Spectrum sky = sky_of(restored);
  const float flux = sky(0).real();
  const float error_over_noise =
      std::pow(kFluxError * flux, 2.F) * misfit_.power(0) / weights_.observed;
  const float snr = std::sqrt(mean_over_modes(sky.abs2() * misfit_.power));
  const float trust = std::max(error_over_noise / (1 + error_over_noise),
                               std::min((kSureDetection - snr) / 2, 1.F));
  const float observed = misfit_.matched(0).real() / (misfit_.power(0) + 1e-6F);
  restored += trust * (observed - flux) / static_cast<float>(grid_.area());
  return restored;
}

float Likelihood::fine_structure_of(const math::Spectrum& sky) const {
  /// Of the result's power. Less does not show in a picture.
  constexpr float kInvisible = 0.005F;
  const Image power = sky.abs2() * target().square();
  const float allowed =
      mean_over_modes(noise_.quiet * noise_.most_sky * target_->sampled.square()) *
      weights_.observed / noise_.level;
  return mean_over_modes(noise_.quiet * power) / (allowed + kInvisible * mean_over_modes(power));
}

Fit Likelihood::fit(const Image& restored) const {
  const math::Spectrum sky = sky_of(restored);
  const math::Spectrum predicted = sky * psf_;
  Image reconvolved = window_of(math::inverse_fft(predicted));
  Image variance = noise_.variance(crop(weights_.variance, window_.within(grid_)),
                                   reconvolved * std::sqrt(noise_.level)) *
                   (1 / noise_.level);
  return {std::sqrt(noise_.level * mean_over_modes(predicted.abs2() / colour_)),
          std::move(reconvolved), std::move(variance), fine_structure_of(sky)};
}

}  // namespace skysharp
