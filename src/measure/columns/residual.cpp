// How well the result explains the data.

#include "measure/measurement.hpp"

namespace skysharp::measure {
namespace {

/// The share of the model by which it may miss the data.
constexpr float kModelError = 0.03F;
/// Noise alone passes this in 1 of 10,000 windows of 48 x 48 pixels.
constexpr float kStrongestPeak = 5.5F;
/// The factor by which the noise's variance may be misjudged, beyond chi-square's own scatter.
constexpr float kVarianceError = 1.25F;
/// A restoration takes some noise with it, but never so much.
constexpr float kLeastChi2 = 0.4F;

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

Image squared_sigmas(const Image& residual, const Image& model, float variance) {
  return residual.square() / (variance + (kModelError * model).square());
}

/// What a model leaves in the data.
struct Residual {
  float peak;      ///< the strongest feature in its own sigmas: one pixel, or the sum of 4 x 4
  bool plausible;  ///< whether both that and the chi-square of the observed pixels could be noise
};

/// Both images are in units of the noise's sigma. A few percent of the model count as noise too,
/// since a bright object has shot noise, and its PSF is never exact.
Residual examine_residual(const Image& data, const Image& model, const Noise& noise) {
  Image residual = data - model;
  auto observed = static_cast<float>(residual.size());
  if (!all_finite(residual)) {
    observed = static_cast<float>(residual.isFinite().count());
    residual = residual.isFinite().select(residual, 0);
  }
  const float correlation = std::max(noise.large_scale_sigma() / noise.sigma, 1.F);
  const Image squares = squared_sigmas(residual, model, 1);
  float strongest = squares.maxCoeff();
  if (std::min(data.rows(), data.cols()) >= 4) {
    const Image sums =
        squared_sigmas(square_sums(residual), square_sums(model), 16 * correlation * correlation);
    strongest = std::max(strongest, sums.maxCoeff());
  }
  const float peak = std::sqrt(strongest);
  const float chi2 = squares.sum() / observed;
  const float largest_chi2 = kVarianceError + 4 * correlation * std::sqrt(2 / observed);
  return {peak, peak < kStrongestPeak && chi2 > kLeastChi2 && chi2 < largest_chi2};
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
    const Noise& noise = object.cutout.stamp.noise;
    const float excess = object.likelihood.sigma() / noise.sigma;
    const Residual left =
        examine_residual(excess * object.data(), excess * object.reconvolved(), noise);
    row.set(snr, object.fit.snr);
    row.set(chi2, object.fit.chi2);
    row.set(peak, left.peak);
    return left.plausible ? 0 : bit(Flag::untrusted);
  };
}

}  // namespace skysharp::measure
