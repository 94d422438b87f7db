#include <fmt/format.h>

#include "cutout.hpp"
#include "fields.hpp"
#include "rescaling.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/io/cube.hpp"
#include "skysharp/math/statistics.hpp"
#include "skysharp/survey/noise.hpp"
#include "skysharp/survey/psf_model.hpp"
#include "skysharp/survey/stamp.hpp"
#include "skysharp/survey/window.hpp"

namespace skysharp::survey {

Entry stamp_entry(std::int64_t row, const Box& stamp) {
  const Index centre_x = stamp.cols / 2 + 1;
  const Index centre_y = stamp.rows / 2 + 1;
  return {.row = row,
          .input_row = row,
          .id = row,
          .x = static_cast<double>(centre_x),
          .y = static_cast<double>(centre_y)};
}

Cutout prepare_stamp(Image pixels, Image psf, bool estimate_sky) {
  constexpr Index kStampMargin = 2;
  Cutout cutout{.ready_cut = true};
  if (!set_psf(cutout, std::move(psf))) return cutout;
  cutout.unit = rescale(pixels);
  if (!all_finite(pixels) && pixels.isNaN().count() * 2 > pixels.size())
    return {.flags = bit(Flag::no_data)};

  NoiseEstimate estimate = estimate_noise(pixels);
  if (estimate_sky) cutout.sky = subtract_pedestal(pixels, estimate) * cutout.unit;
  Observation& observation = cutout.observation;
  observation.pixels = std::move(pixels);
  if (!set_noise(cutout, std::move(estimate.noise))) return cutout;
  cutout.window = window_around(find_light(observation.pixels, observation.noise), kStampMargin,
                                Box::of(observation.pixels));
  note_missing(cutout, crop(observation.pixels, cutout.window & Box::of(observation.pixels)));
  return cutout;
}

namespace {

class StampCube final : public SequentialField {
 public:
  explicit StampCube(const FieldSettings& settings)
      : stamps_(io::open_cube(io::Location::parse(settings.stamps))),
        psfs_(io::open_cube(io::Location::parse(settings.psf))),
        psf_sampling_(settings.psf_sampling),
        estimate_sky_(settings.sky == "estimate") {
    if (std::min(stamps_.rows, stamps_.cols) < kSmallestStamp) {
      throw InputError(stamps_.name,
                       fmt::format("has stamps of {} x {} pixels, and the smallest is {}",
                                   stamps_.cols, stamps_.rows, kSmallestStamp));
    }
    if (stamps_.planes > kMostStamps) {
      throw InputError(stamps_.name, fmt::format("has {} stamps, and the limit for one cube is {}",
                                                 stamps_.planes, kMostStamps));
    }
    if (psfs_.planes != 1 && psfs_.planes != stamps_.planes) {
      throw InputError(psfs_.name, fmt::format("has {} PSFs, and {} has {} stamps", psfs_.planes,
                                               stamps_.name, stamps_.planes));
    }
    check_resampling(psfs_.rows, psfs_.cols, psf_sampling_, psfs_.name);
    if (Image only = psfs_.read(0); psfs_.planes == 1 && !normalise_psf(only)) {
      throw InputError(psfs_.name, "the PSF is empty, negative or not finite");
    }
    if (settings.noise_stamps.empty()) return;
    noise_ = io::open_cube(io::Location::parse(settings.noise_stamps));
    if (noise_->planes != stamps_.planes || noise_->rows != stamps_.rows ||
        noise_->cols != stamps_.cols)
      throw InputError(noise_->name, "does not have the shape of " + stamps_.name);
  }

  [[nodiscard]] Box stamp() const override { return {0, 0, stamps_.rows, stamps_.cols}; }

  Cutter read(std::size_t unit) override {
    const std::vector<Entry> run = entries(unit);
    std::vector<Image> stamps;
    std::vector<Image> psfs;
    std::vector<Image> noises;
    for (const Entry& entry : run) {
      stamps.push_back(stamps_.read(entry.row));
      if (noise_) noises.push_back(noise_->read(entry.row));
      if (psfs_.planes > 1 || psfs.empty()) psfs.push_back(psfs_.read(entry.row % psfs_.planes));
    }
    return [stamps = std::move(stamps), psfs = std::move(psfs), noises = std::move(noises),
            first = run.front().row, step = psf_sampling_,
            sky = estimate_sky_](const Entry& entry) {
      const std::size_t i = entry.row - first;
      Cutout cutout = prepare_stamp(stamps[i], resample_psf(psfs[i % psfs.size()], step), sky);
      if (!noises.empty())
        cutout.second_noise = {Box::of(noises[i]), noises[i] * static_cast<float>(1 / cutout.unit)};
      return cutout;
    };
  }

  /// Noise of another level would bias the shear unseen.
  std::vector<std::string> check() override {
    constexpr float kWrongLevel = 1.2F;
    if (!noise_) return {};
    Image ratios(1, std::min<std::int64_t>(size(), 16));
    for (Index i = 0; i < ratios.size(); ++i) {
      const std::int64_t plane = i * size() / ratios.size();
      const Image second = noise_->read(plane);
      const Image first = stamps_.read(plane);
      if ((first == second).all() && largest_magnitude(first) > 0)
        throw InputError(noise_->name, "repeats the stamps, and must hold noise alone");
      ratios(i) = wavelet_sigma(second) / wavelet_sigma(first);
    }
    if (const float ratio = math::median(ratios); ratio > kWrongLevel || ratio < 1 / kWrongLevel) {
      throw InputError(noise_->name,
                       fmt::format("its noise is {:.3g} times that of {}", ratio, stamps_.name));
    }
    return {};
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return stamps_.planes; }
  [[nodiscard]] Entry entry(std::int64_t row) const override { return stamp_entry(row, stamp()); }

  io::Cube stamps_;
  io::Cube psfs_;
  std::optional<io::Cube> noise_;
  double psf_sampling_;
  bool estimate_sky_;
};

}  // namespace

std::unique_ptr<Field> open_stamp_cube(const FieldSettings& settings) {
  return std::make_unique<StampCube>(settings);
}

}  // namespace skysharp::survey
