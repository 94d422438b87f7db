#include "commands/train/training_set.hpp"

#include <cmath>

#include "core/stop.hpp"
#include "math/noise.hpp"
#include "measure/moments.hpp"
#include "sim/psf.hpp"
#include "sim/simulated_stamp.hpp"

namespace skysharp::commands {
namespace {

/// The scatter of a noise level that was measured on a stamp.
constexpr float kNoiseError = 0.025F;
/// How much more than any other pattern an error in flux or ellipticity counts. A term for the
/// size would count most for compact truths, and so pull every faint galaxy towards a cusp.
constexpr float kProbeWeight = 12;
/// A squared error, in units of the noise, below which there is little left to gain.
constexpr float kErrorFloor = 9;
/// A bright object's flux and shape can be far more exact than its pixels, so their errors also
/// have a term of their own.
constexpr float kBrightProbeWeight = 0.3F;
constexpr float kProbeFloor = 20;
/// The cost of negative light, as a share of the flux. Below a flux of that many of its own errors
/// it fades, since it would bias a faint object upwards.
constexpr float kNegativeWeight = 3;
constexpr float kFaintFlux = 20;

Image reoriented(Image image, Random& random) {
  if (random.chance(0.5)) image.transposeInPlace();
  if (random.chance(0.5)) image.rowwise().reverseInPlace();
  if (random.chance(0.5)) image.colwise().reverseInPlace();
  return image;
}

/// Most of a survey's galaxies are faint, so half of the examples are.
double draw_snr(Random& random, const methods::Domain& domain) {
  const auto within = [&](double snr) { return std::clamp(snr, domain.snr_min, domain.snr_max); };
  return random.chance(0.5) ? random.log_uniform(within(12), within(200))
                            : random.log_uniform(domain.snr_min, domain.snr_max);
}

std::vector<Image> make_probes(const Image& truth) {
  const auto shape = measure::adaptive_shape(truth, measure::Aperture::on_peak(truth));
  std::vector probes{Image(Image::Ones(truth.rows(), truth.cols()) / std::sqrt(truth.size()))};
  if (!shape) return probes;
  const measure::Aperture& aperture = shape->aperture;
  const Eigen::ArrayXf y = axis(truth.rows(), -aperture.row / aperture.sigma, 1 / aperture.sigma);
  const Eigen::ArrayXf x = axis(truth.cols(), -aperture.col / aperture.sigma, 1 / aperture.sigma);
  const auto gaussian = [](const Eigen::ArrayXf& offset, float sigma) -> Eigen::ArrayXf {
    return (offset.square() * (-0.5F / (sigma * sigma))).max(-20.F).exp();
  };
  const Eigen::ArrayXf down = gaussian(y, 1);
  const Eigen::ArrayXf across = gaussian(x, 1);
  for (const Image& probe :
       {outer(gaussian(y, 2), gaussian(x, 2)), outer(down * y, across * x),
        Image(outer(down, across * x.square()) - outer(down * y.square(), across))}) {
    probes.emplace_back(probe.matrix().normalized());
  }
  return probes;
}

}  // namespace

TrainingSet::TrainingSet(const TrainSettings& settings, int threads)
    : settings_(settings),
      preprocessing_(*methods::find_method(settings.method).preprocessing),
      sources_(settings.sources) {
  std::vector<Image>& psfs = sources_.psfs;
  if (!psfs.empty()) return;
  psfs.resize(std::min(kMostPsfs, settings.epochs * settings.steps * settings.batch));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (std::int64_t i = 0; i < std::ssize(psfs); ++i) {
    if (stop_overdue()) continue;
    Random random(settings.seed, i, Purpose::psf);
    psfs[i] = sim::draw_psf(random, settings.domain.fwhm_min, settings.domain.fwhm_max);
  }
  stop_if_overdue();
}

Index TrainingSet::size(std::int64_t batch, bool validation) const {
  Random random(settings_.seed, batch,
                validation ? Purpose::validation_batch : Purpose::training_batch);
  return settings_.sizes[random() % settings_.sizes.size()];
}

Example TrainingSet::draw(std::int64_t number, Index size, bool validation) const {
  Random random(settings_.seed, number,
                validation ? Purpose::validation_sample : Purpose::training_sample);
  const Image& chosen = sources_.psfs[random() % sources_.psfs.size()];
  const Image psf = reoriented(chosen, random);
  const double snr = draw_snr(random, settings_.domain);
  const bool varied = random.chance(settings_.varied_share);
  sim::SimulatedStamp scene =
      varied ? sim::draw_varied_stamp(random, size, psf, snr)
             : sim::draw_galaxy_stamp(random, size, psf, snr, sources_.galaxies);
  if (preprocessing_.encode == nullptr) {
    return {preprocessing_.encode_noisy(scene.truth + math::white_noise(random, size, size)),
            scene.truth, Image::Ones(size, size), make_probes(scene.truth)};
  }
  Stamp& stamp = scene.stamp;
  stamp.noise.sigma *= std::exp(kNoiseError * random.normal());
  const Likelihood likelihood(stamp, Box::of(scene.truth));
  return {preprocessing_.encode(likelihood), scene.truth / likelihood.sigma(),
          stamp.pixels.isFinite().cast<float>().max(0.3F), make_probes(scene.truth)};
}

float TrainingSet::loss(const Example& example, const Image& restored, Image& gradient) const {
  const Image error = restored - example.truth;
  if (settings_.loss == "mse") {
    const auto pixels = static_cast<float>(error.size());
    gradient = error * (2 / pixels);
    return error.square().sum() / pixels;
  }
  // The logarithm gives a given fractional gain the same worth at every SNR.
  Image along_probes = Image::Zero(error.rows(), error.cols());
  for (const Image& probe : example.probes) along_probes += (probe * error).sum() * probe;
  gradient = error * example.scored + kProbeWeight * along_probes;
  const float in_all = (gradient * error).sum() + kErrorFloor;
  const float in_probes = (along_probes * error).sum() + kProbeFloor;
  gradient = 2 / in_all * gradient + 2 * kBrightProbeWeight / in_probes * along_probes;
  const float per_negative =
      kNegativeWeight /
      (example.truth.sum() + kFaintFlux * std::sqrt(static_cast<float>(error.size())));
  gradient -= per_negative * (restored < 0).cast<float>();
  return -per_negative * restored.min(0.F).sum() +
         std::log(in_all / (example.truth.square().sum() + kErrorFloor)) +
         kBrightProbeWeight * std::log(in_probes / kProbeFloor);
}

}  // namespace skysharp::commands
