// The first guess is a smooth profile fitted to the brightest source, plus the Tikhonov solution
// of what that leaves. The network sees the guess's ingredients, and says for each pixel how much
// more or less of each to take, and what to add. All are in units of the guess's expected error,
// so one network serves every SNR and every PSF.

#include <cmath>

#include "profile_fit.hpp"
#include "skysharp/methods/encoding.hpp"

namespace skysharp::methods {
namespace {

constexpr int kFold = 2;
constexpr int kCell = kFold * kFold;
constexpr int kImagePlanes = 3;
constexpr int kChannels = (kImagePlanes + 1) * kCell;
constexpr float kCaution = 1.4F;
/// How much weaker the regularisation is in the filter that shows the detail.
constexpr float kDetailStep = 20;

/// The amplitude of an image's strongest features, whatever the area of the sky around them.
float amplitude(const Image& image, float floor) {
  const Image squares = (image * (1 / floor)).square();
  return floor * std::sqrt(squares.square().sum() / (squares.sum() + 1));
}

/// Linear near zero, and a square root for large values.
Image compressed(const Image& x) { return x / (1 + x.square() * (1.F / 16)).sqrt().sqrt(); }

Encoding encode(const Problem& problem) {
  const float lambda = problem.sure_lambda(Penalty::smooth, kCaution);
  const Problem::Filter smooth = problem.filter(Penalty::smooth, lambda);
  const Problem::Filter sharp = problem.filter(Penalty::smooth, lambda / kDetailStep);
  const Image solution = problem.apply(smooth);
  Index row = 0;
  Index col = 0;
  solution.maxCoeff(&row, &col);

  const math::Spectrum profile = fit_profile(problem, row, col);
  math::Spectrum unexplained = problem.matched();
  for (Index i = 0; i < profile.size(); ++i) unexplained(i) -= problem.psf_power()(i) * profile(i);
  const Image residual = problem.window_of(unexplained, smooth.gain);
  const Image detail = problem.window_of(unexplained, sharp.gain - smooth.gain);
  // The part of the profile that the filter loses.
  const Image core =
      problem.window_of(profile, problem.frequencies().target - smooth.gain * problem.psf_power());

  const float noise = problem.noise_after(smooth);
  const float scale =
      0.3F * std::hypot(amplitude(detail, noise), 0.5F * amplitude(core, noise), noise);
  const std::array<Image, kImagePlanes> planes{
      compressed(residual * (1 / scale)), detail * (0.6F / scale), compressed(core * (1 / scale))};
  const Image brightness = compressed((solution - residual) * (1 / scale));
  const float sharpness = problem.sharpness(smooth);
  // What the network could only guess from the images.
  const std::array conditions{std::log(noise / scale), 0.5F * std::log(4 * sharpness),
                              std::log(problem.sharpness(sharp) / sharpness) - 1};

  Encoding encoding{.fold = kFold,
                    .input = std::vector<float>(solution.size() / kCell * kChannels),
                    .basis = std::vector<float>(solution.size() / kCell * kChannels),
                    .base = solution + core};
  float* input = encoding.input.data();
  float* basis = encoding.basis.data();
  for (Index top = 0; top < solution.rows(); top += kFold) {
    for (Index left = 0; left < solution.cols(); left += kFold) {
      for (const Image& plane : planes) {
        for (int i = 0; i < kCell; ++i) {
          const float value = plane(top + i / kFold, left + i % kFold);
          *input++ = value;
          *basis++ = 0.25F * scale * value;
        }
      }
      *input++ = 0.5F * brightness.block<kFold, kFold>(top, left).mean();
      input = std::ranges::copy(conditions, input).out;
      basis = std::fill_n(basis, kCell, scale);
    }
  }
  return encoding;
}

}  // namespace

const Preprocessing kSharpnetPreprocessing{"sharpnet", kFold, kChannels, encode};

}  // namespace skysharp::methods
