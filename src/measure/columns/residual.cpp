// How well the result explains the data.

#include "math/separable.hpp"
#include "measure/measurement.hpp"

namespace skysharp::measure {
namespace {

/// Noise alone passes this in 1 of 10,000 windows of 48 x 48 pixels.
constexpr float kStrongestPeak = 5.5F;
/// The factor by which the noise's variance may be misjudged, beyond chi-square's own scatter.
constexpr float kVarianceError = 1.25F;

/// Of the squares of 4 x 4 pixels, at steps of 2.
Image square_sums(const Image& image) {
  const Index rows = image.rows() / 2;
  const Index cols = image.cols() / 2;
  Image pairs(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col)
      pairs(row, col) = image.block<2, 2>(2 * row, 2 * col).sum();
  }
  const Image tall = pairs.topRows(rows - 1) + pairs.bottomRows(rows - 1);
  return tall.leftCols(cols - 1) + tall.rightCols(cols - 1);
}

/// The squared significance of the strongest of these deviates. Low counts have a long upper tail,
/// which their skewness measures; z^2 / (1 + skewness z / 3) is close to Poisson's deviance. The
/// skewness falls where the variance is above the `sky`'s.
float strongest_of(const Image& deviates, const Image& variance, float sky) {
  constexpr float kClip = 4;
  const auto [row, col] = peak_of(deviates);
  const float lowest = deviates.minCoeff();
  const float highest = deviates(row, col);
  const float skewness = (deviates.min(kClip).max(-kClip).cube().mean() - 3 * deviates.mean()) *
                         std::sqrt(std::min(sky / variance(row, col), 1.F));
  return std::max(lowest * lowest, highest * highest / (1 + std::max(skewness * highest, 0.F) / 3));
}

/// By how much a pixel may differ from the best model. An error of the PSF moves light between a
/// core and its wings, so the light nearby counts as well as the pixel's own.
Image model_error(const Restoration& object) {
  constexpr Index kWingReach = 5;
  Image error = object.likelihood.noise().relative_error * object.reconvolved();
  if (error.maxCoeff() < 1) return error;
  const Box padded = Box::of(error).grown(kWingReach);
  const Image nearby = math::Separable::box(kWingReach).apply(cut(error, padded));
  return error.max(crop(nearby, Box::of(error).within(padded)));
}

/// What a model leaves in the data.
struct Residual {
  float chi2;      ///< for each observed pixel
  float peak;      ///< the strongest feature in its own sigmas: one pixel, or the sum of 4 x 4
  bool plausible;  ///< whether both could be noise
};

Residual examine_residual(const Restoration& object) {
  const Image residual = object.residual();
  const Image data = object.data();
  const Noise& noise = object.cutout.stamp.noise;
  const float correlation = std::max(noise.large_scale_sigma() / noise.sigma, 1.F);
  const Image error = model_error(object);
  Image variance = object.variance();
  auto observed = static_cast<float>(data.size());
  if (!all_finite(data)) {
    observed = static_cast<float>(data.isFinite().count());
    variance = data.isFinite().select(variance, 1e-6F);
  }

  const float sky = 1 / object.likelihood.noise().level;
  const Image per_sigma = (variance + error.square()).rsqrt();
  const Image deviates = residual * per_sigma;
  float strongest = strongest_of(deviates, variance, sky);
  if (std::min(data.rows(), data.cols()) >= 4) {
    const Image of_sums = square_sums(variance);
    const Image allowed = correlation * correlation * of_sums + square_sums(error).square();
    strongest = std::max(strongest,
                         strongest_of(square_sums(residual) * allowed.rsqrt(), of_sums, 16 * sky));
  }
  // A method may take a cosmic ray for a star, but nothing so sharp has passed the PSF. Resampling
  // blurs the ray, and leaves sharp errors of its own.
  if (noise.white()) {
    const ImageView stray = object.on_result(object.likelihood.noise().stray);
    strongest =
        std::max(strongest, strongest_of(stray * variance.sqrt() * per_sigma, variance, sky));
  }
  const float peak = std::sqrt(strongest);
  // A linear filter takes a known share of the noise with it, which depends on its lambda.
  float left = 1;
  if (const Image& support = object.cutout.support; object.gain.size() > 0)
    left -= (1 - object.likelihood.noise_left({object.gain})) *
            (support.size() > 0 ? support.mean() : 1);
  left = std::max(left, 1 / observed);
  const float chi2 = deviates.square().sum() / (observed * left);
  const float largest_chi2 = kVarianceError + 4 * correlation * std::sqrt(2 / (observed * left));
  return {chi2, peak, peak < kStrongestPeak && chi2 < largest_chi2};
}

}  // namespace

Measurement residual(Schema& schema) {
  const auto snr =
      schema.add<float>("snr", "1", "The norm of the reconvolved result over the noise");
  const auto chi2 = schema.add<float>(
      "chi2", "1", "The reconvolved result against the data, per pixel of the window");
  const auto peak =
      schema.add<float>("residual_peak", "1", "The strongest feature left in the data, in sigma");
  return [=](const Restoration& object, Record row) -> Flags {
    const Residual left = examine_residual(object);
    row.set(snr, object.fit.snr);
    row.set(chi2, left.chi2);
    row.set(peak, left.peak);
    return left.plausible ? 0 : bit(Flag::untrusted);
  };
}

}  // namespace skysharp::measure
