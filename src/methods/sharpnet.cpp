// The first guess is a smooth profile fitted to the brightest source, plus the Tikhonov solution
// of what that leaves. The network sees the guess's ingredients, and says for each pixel how much
// more or less of each to take, and what to add. All are in units of the guess's expected error,
// so one network serves every SNR and every PSF.

#include <cmath>
#include <utility>

#include "methods/network.hpp"
#include "methods/profile_fit.hpp"

namespace skysharp::methods {
namespace {

constexpr int kFold = 2;
constexpr int kCell = kFold * kFold;
constexpr int kImagePlanes = 7;
/// The planes that the network only looks at.
constexpr int kGuidePlanes = 3;
constexpr int kOutputs = (kImagePlanes + 1) * kCell;
constexpr int kInputs = kOutputs + (kGuidePlanes + 1) * kCell;
/// How much weaker the regularisation is in the two filters that show the detail.
constexpr float kSharp = 20;
constexpr float kSharpest = 200;

/// The amplitude of an image's strongest features, whatever the area of the sky around them.
float amplitude(const Image& image, float floor) {
  const Image squares = (image * (1 / floor)).square();
  return floor * std::sqrt(squares.square().sum() / (squares.sum() + 1));
}

/// Planes of the network's input, and numbers that hold for the whole window.
template <std::size_t kPlanes>
struct Features {
  std::array<Image, kPlanes> planes;
  std::array<float, kCell> conditions;
};

Eigen::Array4f cell_of(const Image& plane, Index top, Index left) {
  return {plane(top, left), plane(top, left + 1), plane(top + 1, left), plane(top + 1, left + 1)};
}

/// Where the input has the conditions, the basis has the unit of what the network adds. Away from
/// the light that unit falls to the noise, so that the sky around a bright star does not inherit
/// the star's error.
Encoding pack(const Features<kImagePlanes>& ingredients, const Features<kGuidePlanes>& guides,
              float scale, float noise, Image guess) {
  const std::size_t cells = guess.size() / kCell;
  Encoding encoding{kFold, std::vector<float>(cells * kInputs),
                    std::vector<float>(cells * kOutputs), std::move(guess)};
  const auto& planes = ingredients.planes;
  const Image light = planes[0].abs() + planes[2].abs() + 2 * planes[6].abs();
  float* input = encoding.input.data();
  float* basis = encoding.basis.data();
  for (Index top = 0; top < encoding.base.rows(); top += kFold) {
    for (Index left = 0; left < encoding.base.cols(); left += kFold) {
      for (const Image& plane : planes) {
        const Eigen::Array4f cell = cell_of(plane, top, left);
        Eigen::Array4f::Map(std::exchange(input, input + kCell)) = cell;
        Eigen::Array4f::Map(std::exchange(basis, basis + kCell)) = 0.25F * scale * cell;
      }
      input = std::ranges::copy(ingredients.conditions, input).out;
      const float nearby = light.block<kFold, kFold>(top, left).mean();
      basis = std::fill_n(basis, kCell, std::min(scale, 2 * (noise + scale * nearby)));
      for (const Image& plane : guides.planes)
        Eigen::Array4f::Map(std::exchange(input, input + kCell)) = cell_of(plane, top, left);
      input = std::ranges::copy(guides.conditions, input).out;
    }
  }
  return encoding;
}

/// The filters take the noise to be the same everywhere. These say where it is not.
Features<kGuidePlanes> guides_for(const Likelihood& likelihood, const Profile& profile,
                                  const Image& guess) {
  const NoiseModel& noise = likelihood.noise();
  const Noise& sky = likelihood.stamp().noise;
  const Image variance =
      likelihood.window_of(noise.variance(likelihood.weights().variance, noise.light));
  // Much as a logarithm, but bounded.
  Image noisiness = 3 - 6 / (1 + (variance * (1 / noise.level)).sqrt());
  return {{std::move(noisiness), 0.4F * compressed(likelihood.window_of(noise.stray)),
           0.5F * compressed(guess)},
          {0.5F * std::log(noise.level / likelihood.weights().typical + 0.1F),
           std::log(sky.large_scale_sigma() / sky.sigma), profile.point_share,
           std::log(noise.relative_error / 0.05F)}};
}

Encoding encode_for_sharpnet(const Likelihood& likelihood) {
  const float lambda = likelihood.cautious_lambda();
  const Likelihood::Filter smooth = likelihood.filter(Penalty::smooth, lambda);
  const Likelihood::Filter sharp = likelihood.filter(Penalty::smooth, lambda / kSharp);
  const Likelihood::Filter sharpest = likelihood.filter(Penalty::smooth, lambda / kSharpest);
  const Image solution = likelihood.apply(smooth);
  const auto [row, col] = peak_of(solution);

  const Profile profile = fit_profile(likelihood, row, col);
  const math::Frequencies& frequencies = likelihood.frequencies();
  const math::Spectrum unexplained =
      likelihood.misfit().matched - profile.spectrum * likelihood.misfit().power;
  // Galaxies are nearly symmetric, which a network cannot see across their whole width.
  const math::Spectrum turned =
      unexplained.conjugate() * frequencies.point(2 * profile.centre[0], 2 * profile.centre[1]);
  const Image detail_gain = sharp.gain - smooth.gain;
  const Image residual = likelihood.window_of(unexplained, smooth.gain);
  const Image detail = likelihood.window_of(unexplained, detail_gain);
  // The part of the profile that the filter loses.
  const Image core = likelihood.window_of(
      profile.narrow +
      math::inverse_fft(profile.wide * likelihood.target() -
                        profile.spectrum * (smooth.gain * likelihood.misfit().power)));

  const float noise = likelihood.noise_after(smooth);
  const float scale =
      0.3F * std::hypot(amplitude(detail, noise), 0.5F * amplitude(core, noise), noise);
  const float per_scale = 1 / scale;
  const float sharpness = likelihood.sharpness(smooth);
  const Image guess = solution + core;
  return pack(
      {{compressed(residual * per_scale), detail * (0.6F * per_scale), compressed(core * per_scale),
        compressed(likelihood.window_of(turned, smooth.gain * per_scale)),
        likelihood.window_of(turned, detail_gain * (0.6F * per_scale)),
        likelihood.window_of(unexplained, (sharpest.gain - sharp.gain) * (0.4F * per_scale)),
        0.5F * compressed((solution - residual) * per_scale)},
       {std::log(noise * per_scale), 0.5F * std::log(4 * sharpness),
        std::log(likelihood.sharpness(sharp) / sharpness) - 1, 1}},
      guides_for(likelihood, profile, guess * per_scale), scale, noise, guess);
}

Restorer make_sharpnet(const Settings& settings) {
  return [network = std::make_shared<Network>(settings)](const Likelihood& likelihood) {
    return math::Solution{
        likelihood.with_observed_flux(network->run(encode_for_sharpnet(likelihood)))};
  };
}

}  // namespace

Method sharpnet() {
  return {.name = "sharpnet",
          .make_restorer = make_sharpnet,
          .preprocessing = {{.fold = kFold,
                             .inputs = {kOutputs, kInputs},
                             .outputs = kOutputs,
                             .encode = encode_for_sharpnet}},
          .calibration = {{0.99, 1.30, 0.22}, {1.23, 0.87, 0.12}}};
}

}  // namespace skysharp::methods
