#include <fmt/format.h>

#include "core/limits.hpp"
#include "io/planes.hpp"
#include "math/statistics.hpp"
#include "prepare/noise.hpp"
#include "psf/cleaning.hpp"
#include "skysharp/core/error.hpp"
#include "survey/fields.hpp"
#include "survey/psf_files.hpp"

namespace skysharp::survey {

namespace {

class StampCube final : public SequentialField {
 public:
  explicit StampCube(const FieldSettings& settings)
      : stamps_(io::open_cube(io::Location::parse(settings.stamps))),
        psfs_(io::open_cube(io::Location::parse(settings.psf))),
        psf_sampling_(settings.psf_sampling),
        gain_(settings.gain),
        estimate_sky_(settings.sky == "estimate") {
    if (std::min(stamps_.size().rows, stamps_.size().cols) < kSmallestStamp) {
      throw InputError(stamps_.name(),
                       fmt::format("has stamps of {} x {} pixels, and the smallest is {}",
                                   stamps_.size().cols, stamps_.size().rows, kSmallestStamp));
    }
    if (stamps_.count() > kMostStamps) {
      throw InputError(stamps_.name(),
                       fmt::format("has {} stamps, and the limit for one cube is {}",
                                   stamps_.count(), kMostStamps));
    }
    if (psfs_.count() != 1 && psfs_.count() != stamps_.count()) {
      throw InputError(psfs_.name(), fmt::format("has {} PSFs, and {} has {} stamps", psfs_.count(),
                                                 stamps_.name(), stamps_.count()));
    }
    check_resampling(psfs_.size().rows, psfs_.size().cols, psf_sampling_, psfs_.name());
    if (psfs_.count() == 1 && psf_fault(psf::clean(psfs_.read(0)).pixels) != nullptr) {
      throw InputError(psfs_.name(), "the PSF is empty, negative or not finite");
    }
    if (settings.noise_stamps.empty()) return;
    noise_ = io::open_cube(io::Location::parse(settings.noise_stamps));
    if (noise_->count() != stamps_.count() || noise_->size() != stamps_.size())
      throw InputError(noise_->name(), "does not have the shape of " + stamps_.name());
  }

  [[nodiscard]] Box stamp() const override { return stamps_.size(); }

  std::vector<Scene> read(std::size_t unit) override {
    std::vector<Scene> scenes;
    std::shared_ptr<const Psf> psf;
    for (const Source& source : sources(unit)) {
      auto observation =
          std::make_shared<Observation>(Observation{stamp(), stamps_.read(source.row)});
      if (noise_) observation->second_noise = noise_->read(source.row);
      if (psfs_.count() > 1 || !psf)
        psf =
            std::make_shared<psf::Constant>(psfs_.read(source.row % psfs_.count()), psf_sampling_);
      observation->psf = psf;
      observation->gain = gain_;
      scenes.push_back({.kind = Scene::Kind::ready_cut,
                        .observations = {observation},
                        .sources = {source},
                        .estimate_sky = estimate_sky_});
    }
    return scenes;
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
        throw InputError(noise_->name(), "repeats the stamps, and must hold noise alone");
      ratios(i) = prepare::wavelet_sigma(second) / prepare::wavelet_sigma(first);
    }
    if (const float ratio = math::median(ratios); ratio > kWrongLevel || ratio < 1 / kWrongLevel) {
      throw InputError(noise_->name(),
                       fmt::format("its noise is {:.3g} times that of {}", ratio, stamps_.name()));
    }
    return {};
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return stamps_.count(); }
  [[nodiscard]] Source source(std::int64_t row) const override {
    return Source::in_stamp(row, stamp());
  }

  io::Planes stamps_;
  io::Planes psfs_;
  std::optional<io::Planes> noise_;
  double psf_sampling_;
  double gain_;
  bool estimate_sky_;
};

}  // namespace

std::unique_ptr<Field> open_stamp_cube(const FieldSettings& settings) {
  return std::make_unique<StampCube>(settings);
}

}  // namespace skysharp::survey
