#include "sky/noise_model.hpp"

#include <cmath>
#include <limits>

#include "core/size_cache.hpp"
#include "core/vectorised.hpp"
#include "sky/target.hpp"

namespace skysharp {
namespace {

/// The share by which a good PSF's width is wrong.
constexpr float kPsfError = 0.02F;
/// The range of `relative_error`. Beyond it, a model is no longer one of these data.
constexpr float kLeastRelativeError = 0.03F;
constexpr float kMostRelativeError = 0.15F;
/// That of a sky of a quarter of an electron.
constexpr float kMostShotNoise = 2;

/// The factor by which a sky's power may rise again, further out.
constexpr float kFringes = 3;

constexpr int kRingsPerCycle = 32;
/// The last holds the corners too, which have few modes.
constexpr int kRings = 18;
using RingValues = Eigen::Array<float, kRings, 1>;

/// Modes of nearly one frequency.
class Rings {
 public:
  Rings(Index rows, Index cols)
      : frequencies_(math::frequencies(rows, cols)),
        radius_((frequencies_->squared.sqrt() * kRingsPerCycle).min(kRings - 1.001F)),
        nearest_(radius_.round().cast<int>()),
        modes_(sums(radius_, radius_, radius_).row(3)) {}

  [[nodiscard]] const RingValues& modes() const { return modes_; }

  /// Of three images at once, since adding them up is all that takes time.
  [[nodiscard]] std::array<RingValues, 3> means(const Image& a, const Image& b,
                                                const Image& c) const {
    const Sums total = sums(a, b, c);
    const auto mean = [&](int of) -> RingValues { return total.row(of) / total.row(3).max(1.F); };
    return {mean(0), mean(1), mean(2)};
  }

  /// For each mode, linear between the rings.
  [[nodiscard]] Image spread(const RingValues& values) const {
    return radius_.unaryExpr([&](float radius) {
      const auto inner = static_cast<int>(radius);
      return values[inner] +
             (radius - static_cast<float>(inner)) * (values[inner + 1] - values[inner]);
    });
  }

 private:
  using Sums = Eigen::Array<float, 4, kRings>;

  /// The last row counts the modes.
  [[nodiscard]] Sums sums(const Image& a, const Image& b, const Image& c) const {
    Sums total = Sums::Zero();
    for (Index i = 0; i < a.size(); ++i)
      total.col(nearest_(i)) += Eigen::Array4f(a(i), b(i), c(i), 1) * frequencies_->multiplicity(i);
    return total;
  }

  std::shared_ptr<const math::Frequencies> frequencies_;
  Image radius_;
  Pixels<int> nearest_;
  RingValues modes_;
};

/// The sky's power falls with frequency, apart from fringes. So what the data show of it in one
/// ring bounds it in all beyond.
RingValues sky_power_bound(const RingValues& signal, const RingValues& passed,
                           const RingValues& modes) {
  const RingValues sky = signal / passed.max(1e-12F);
  RingValues bound;
  float least = std::numeric_limits<float>::infinity();
  float previous = sky[0];
  for (int ring = 1; ring < kRings; ++ring) {
    if (modes[ring] > 0) {
      least = std::min(least, std::max(std::exchange(previous, sky[ring]), sky[ring]));
    }
    bound[ring] = kFringes * std::min(least, sky.head(ring + 1).maxCoeff());
  }
  bound[0] = bound[1];
  return bound;
}

/// What shows at one frequency, where the sky is too faint to hide it, is there at lower ones too.
RingValues carried_inwards(RingValues excess) {
  for (int ring = kRings - 1; ring-- > 0;) excess[ring] = std::max(excess[ring], excess[ring + 1]);
  return excess;
}

/// The slope and the curvature of the squares' log-likelihood, by `shot`. They are clipped at three
/// sigma, so that a cosmic ray is not taken for shot noise.
SKYSHARP_VECTORISED std::pair<float, float> shot_noise_slopes(const Image& squares,
                                                              const Weights& weights,
                                                              const Image& light, float shot) {
  constexpr float kClip = 9;
  float pull = 0;
  float information = 1e-6F;
#pragma omp simd reduction(+ : pull, information)
  for (Index i = 0; i < squares.size(); ++i) {
    const float lit = larger(light(i), 0) * weights.firm(i);
    const float precision = 1 / (weights.variance(i) + shot * lit);
    pull += lit * precision * (smaller(squares(i) * precision, kClip) - 1);
    information += lit * precision * lit * precision;
  }
  return {pull, information};
}

/// Fits declared + shot x light to the squares, of which a share `independent` are.
float fit_shot_noise(const Image& squares, const Weights& weights, const Image& light,
                     float independent) {
  constexpr float kLeastSignificance = 1.5F;
  constexpr int kSteps = 5;
  float shot = 0;
  float significance = 0;
  for (int step = 0; step < kSteps; ++step) {
    const auto [pull, information] = shot_noise_slopes(squares, weights, light, shot);
    if (step == 0) significance = pull * std::sqrt(independent / (2 * information));
    if (!(significance > kLeastSignificance)) return 0;
    shot = std::clamp(shot + pull / information, 0.F, kMostShotNoise);
  }
  return shot * (1 - std::pow(kLeastSignificance / significance, 2.F));
}

/// The squared relative error of each mode. A Gaussian that is wider by a share e has a transform
/// that is lower by e ln |H|^2. The second term is for the wings, which count at low frequencies.
Image psf_error(const Image& psf_power) {
  const Image decay = -psf_power.max(1e-6F).min(1.F).log();
  return kPsfError * kPsfError * decay * (decay + 1);
}

/// The same for a resampled image. Beyond the Nyquist frequency of its exposures, modes are copies
/// of lower ones, whose phase depends on where the object fell on their pixels. No PSF predicts
/// that. The noise shows where those modes lie, since interpolation has all but removed it there.
Image copied_share(const Image& colour, const RingValues& of_rings) {
  /// Lower frequencies hold the sky's own unevenness too.
  constexpr int kLowRing = 2;
  /// Of the noise's power at low frequencies. Common kernels pass 0.15 to 0.4 at that frequency.
  constexpr float kBeyondNyquist = 0.09F;
  constexpr float kLargest = 10;
  return (kBeyondNyquist * of_rings[kLowRing] / colour).square().square().min(kLargest);
}

}  // namespace

NoiseModel::NoiseModel(const Evidence& evidence, float caution) {
  const auto& [pixels, spectrum, weights, psf_power, colour, sky] = evidence;
  const bool resampled = !sky.white();
  const Rings& rings = *for_size<Rings>(pixels.rows(), pixels.cols());
  const Image& multiplicity = math::frequencies(pixels.rows(), pixels.cols())->multiplicity;
  const auto mean = [&](const auto& values) {
    return (values * multiplicity).sum() / static_cast<float>(pixels.size());
  };
  const Image data_power = spectrum.abs2() * (1 / weights.observed);
  const float declared = weights.remaining.sum() / weights.observed;

  const auto [of_colour, of_data, passed] = rings.means(colour, data_power, psf_power);
  const RingValues noise = declared * of_colour;
  const RingValues spread = (2 / rings.modes().max(1.F)).sqrt();
  const RingValues above = (of_data - noise).max(0.F);
  const RingValues bound = sky_power_bound(above + 2 * spread * noise, passed, rings.modes());
  const RingValues excess =
      carried_inwards((above - spread * (3 * noise + above) - bound * passed).max(0.F));
  power = declared * colour;
  if (excess[0] > 0) power += rings.spread(excess);

  most_sky = rings.spread(bound);
  const Image most_signal = most_sky * psf_power;
  quiet = power / (power + 4 * most_signal);
  stray = math::inverse_fft(spectrum, quiet);
  light = pixels - stray;
  const float quiet_share = std::max(mean(quiet.square() * colour), 1e-6F);
  const float mean_light = (light * weights.firm).max(0.F).sum() / weights.observed;
  shot = sky.shot * sky.sigma / std::pow(sky.large_scale_sigma(), 2.F);
  if (shot == 0) {
    const Image squares = stray.square() * (1 / quiet_share);
    shot = fit_shot_noise(squares, weights, light, mean(quiet.square()));
    // The filter spreads a steep core's noise over its wings, which the fit overrates. In all, it
    // may claim no more than there is.
    if (shot > 0) {
      const float scatter = std::sqrt(
          2 * (variance(weights.variance, light) * weights.firm).square().sum() / quiet_share);
      const float beyond = ((squares - weights.variance) * weights.firm).sum() + scatter / 2;
      shot = std::clamp(beyond / (weights.observed * mean_light), 0.F, shot);
    }
  }
  stray *= (quiet_share * variance(weights.variance, light)).rsqrt();
  if (shot > 0) power = power.max((declared + shot * mean_light) * colour);
  const float added = caution > 0 ? std::pow(caution * light.maxCoeff(), 2.F) : 0;
  power += added;
  level = mean(power);

  const Image signal = data_power * (1 - quiet).square();
  error =
      signal * (psf_error(psf_power) + target_of(pixels.rows(), pixels.cols())->aliased.square());
  if (resampled)
    error += signal.max(most_signal * (1 / kFringes)) * copied_share(colour, of_colour);
  // Where nothing was resampled, excess power is a fault in the data, which must show.
  const float unexplained = mean(error) + (resampled ? level - declared * mean(colour) : 0);
  relative_error = std::clamp(std::sqrt(std::max(unexplained, 0.F) / (mean(signal) + 1)),
                              kLeastRelativeError, kMostRelativeError);
  power += error;
  error += added;
}

}  // namespace skysharp
