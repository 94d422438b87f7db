// The network sees a Tikhonov solution and the detail that two weaker filters add to it. For each
// pixel it says how much of each to take, and what to add. All are in units of the solution's
// expected error, so one network serves every SNR and every PSF.

#include <cmath>

#include "skysharp/methods/encoding.hpp"

namespace skysharp::methods {
namespace {

constexpr int kFold = 2;
constexpr int kCell = kFold * kFold;
constexpr int kImagePlanes = 3;
constexpr int kChannels = (kImagePlanes + 1) * kCell;
constexpr float kCaution = 1.4F;
/// The ratio of lambda between one filter and the next.
constexpr float kFilterStep = 8;

/// The amplitude of an image's strongest features, whatever the area of the sky around them.
float amplitude(const Image& image, float floor) {
  const Image squares = (image * (1 / floor)).square();
  return floor * std::sqrt(1 + squares.square().sum() / (squares.sum() + 1));
}

/// Linear near zero, and a square root for large values.
Image compressed(const Image& x) { return x / (1 + x.square() * (1.F / 16)).sqrt().sqrt(); }

Encoding encode(const Problem& problem) {
  const float lambda = problem.sure_lambda(Penalty::smooth, kCaution);
  const Problem::Filter smooth = problem.filter(Penalty::smooth, lambda);
  const Problem::Filter sharp = problem.filter(Penalty::smooth, lambda / kFilterStep);
  const Problem::Filter sharpest =
      problem.filter(Penalty::smooth, lambda / (kFilterStep * kFilterStep));
  const Problem::Filter finest_detail{sharpest.gain - sharp.gain};

  Encoding encoding{.fold = kFold, .input = {}, .basis = {}, .base = problem.apply(smooth)};
  const Image detail = problem.apply({sharp.gain - smooth.gain});
  const float noise = problem.noise_after(smooth);
  const float scale = 0.5F * amplitude(detail, noise);
  const std::array<Image, kImagePlanes> planes{compressed(encoding.base * (1 / scale)),
                                               detail * (1 / scale),
                                               problem.apply(finest_detail) * (0.5F / scale)};
  // The last plane tells the network what it could only guess from the images.
  const float sharpness = problem.sharpness(smooth);
  const std::array<float, kCell> conditions{std::log(noise / scale), 0.5F * std::log(4 * sharpness),
                                            std::log(problem.sharpness(sharpest) / sharpness) - 1,
                                            1};

  encoding.input.resize(encoding.base.size() / kCell * kChannels);
  encoding.basis.resize(encoding.input.size());
  float* input = encoding.input.data();
  float* basis = encoding.basis.data();
  for (Index top = 0; top < detail.rows(); top += kFold) {
    for (Index left = 0; left < detail.cols(); left += kFold) {
      for (const Image& plane : planes) {
        for (int i = 0; i < kCell; ++i) {
          const float value = plane(top + i / kFold, left + i % kFold);
          *input++ = value;
          *basis++ = 0.25F * scale * value;
        }
      }
      input = std::ranges::copy(conditions, input).out;
      basis = std::fill_n(basis, kCell, scale);
    }
  }
  return encoding;
}

}  // namespace

const Preprocessing kSharpnetPreprocessing{"sharpnet", kFold, kChannels, encode};

}  // namespace skysharp::methods
