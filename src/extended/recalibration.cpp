#include "extended/recalibration.hpp"

#include <numbers>
#include <utility>

#include <fmt/format.h>

#include "math/statistics.hpp"

namespace skysharp::extended {
namespace {

/// The share of the frame that must be dark sky.
constexpr double kLeastSky = 0.1;

/// A PSF as a core and a halo.
struct Anatomy {
  explicit Anatomy(const Image& psf) {
    const auto [peak_row, peak_col] = peak_of(psf);
    const float peak = psf(peak_row, peak_col);
    fwhm = 2 * std::sqrt(static_cast<float>((psf > peak / 2).count()) / std::numbers::pi_v<float>);
    Image radius(psf.rows(), psf.cols());
    for (Index row = 0; row < psf.rows(); ++row) {
      for (Index col = 0; col < psf.cols(); ++col)
        radius(row, col) = static_cast<float>(std::hypot(row - peak_row, col - peak_col)) / fwhm;
    }
    // The core's rings fade between 2.5 and 5 FWHM. No sky shows the halo beneath them, which lies
    // between zero and the level of the gaps between the first rings, so it is taken as half that.
    const float gaps = math::quantile((radius >= 1.5F && radius < 3).select(psf, kMissing), 0.1);
    const float plateau = std::fmax(gaps, 0.F) / 2;
    const Image outside = (radius / 2.5F - 1).max(0.F).min(1.F);
    halo = outside * psf + (1 - outside) * psf.min(plateau);
    core = psf - halo;
  }

  /// The core's light when the halo is multiplied by `strength`.
  [[nodiscard]] float core_share(float strength) const { return 1 - strength * halo.sum(); }
  [[nodiscard]] Image with(float strength) const {
    return core * (core_share(strength) / core_share(1)) + strength * halo;
  }

  float fwhm;
  Image halo;
  Image core;
};

/// The model of the dark sky: level + strength * glow, where the glow is the object under the
/// calibrator's halo.
class DarkSky {
 public:
  DarkSky(const Problem& problem, const EdgeFit& fit, const Anatomy& psf, bool free_level)
      : grid_(problem.grid),
        data_(problem.data),
        fit_(fit),
        halo_(grid_.transfer(psf.halo)),
        border_(Separable::box(std::clamp<Index>(std::lround(psf.fwhm), 1, 32))),
        free_level_(free_level),
        frame_area_(grid_.sum([&](Index i) { return data_.share(i); })),
        glow_(grid_.blank()) {
    // At first, all but the bright parts is sky.
    grid_.convolve(fit.object, halo_, glow_);
    const Image smooth = data_.smoothed(grid_);
    const float typical = data_.typical(grid_, smooth);
    mark_object(grid_.map([&](Index i) { return smooth(i) > typical / 8 ? 1.F : 0.F; }));
    bright_ = grid_.map([&](Index i) { return smooth(i) > typical / 3 ? 1.F : 0.F; });
  }

  /// Fits the model, and takes what stands above it by more than `tolerance` of the glow for part
  /// of the object.
  void refine(float tolerance) {
    regress();
    const Separable spline = Separable::spline(0);
    excess_ =
        grid_.filter(grid_.map([&](Index i) { return data_.share(i) * residual(i); }), spline);
    mark_object(grid_.map([&](Index i) {
      const float limit = 4 * std::sqrt(excess_variance(i)) + tolerance * strength * glow_(i);
      return excess_(i) > limit ? 1.F : bright_(i);
    }));
  }

  /// Takes the glow from the fit's present object.
  void update_glow() {
    grid_.convolve(grid_.map([&](Index i) { return (1 - dark_(i)) * fit_.object(i); }), halo_,
                   glow_);
  }

  /// Whether much of the frame lies at one level. The darkest part of an object that fills the
  /// frame does not.
  [[nodiscard]] bool is_flat() const {
    const Image smooth = data_.smoothed(grid_);
    const float slack = 0.005F * data_.typical(grid_, smooth);
    return kLeastSky * frame_area_ < grid_.sum([&](Index i) {
      return std::abs(smooth(i)) < 3 * std::sqrt(excess_variance(i)) + slack ? data_.share(i) : 0;
    });
  }
  [[nodiscard]] double share_of_frame() const {
    return grid_.sum([&](Index i) { return dark_(i) * data_.share(i); }) / frame_area_;
  }

  /// Whether the object's own light has a shoulder just inside its border: it stands above its
  /// local mean there, where outskirts that fade gradually lie below theirs.
  [[nodiscard]] bool has_sharp_edge() const {
    const Image near = grid_.filter(dark_, Separable::box(3 * border_.reach() + 2));
    const Image mean = grid_.filter(excess_, Separable::box(border_.reach() + 1));
    return 0 < grid_.sum([&](Index i) {
      const float shoulder = excess_(i) * (excess_(i) - mean(i)) - excess_variance(i);
      return near(i) > 0 ? (1 - dark_(i)) * data_.share(i) * shoulder : 0;
    });
  }

  /// The rms of what the model leaves in the dark sky beyond the noise, over that of the glow.
  [[nodiscard]] double shape_error() const {
    const auto weight = [&](Index i) { return dark_(i) * data_.share(i) * larger(glow_(i), 0); };
    const double left = grid_.sum(
        [&](Index i) { return weight(i) * (excess_(i) * excess_(i) - excess_variance(i)); });
    const double light = grid_.sum([&](Index i) { return weight(i) * glow_(i) * glow_(i); });
    return std::sqrt(std::max(left, 0.) / light) / strength;
  }

  float level = 0;
  float strength = 1;
  float strength_error = 1;

 private:
  [[nodiscard]] float residual(Index i) const {
    return data_.pixels(i) - level - strength * glow_(i);
  }

  [[nodiscard]] float excess_variance(Index i) const {
    constexpr float kSplineGain = 70 / 256.F;  // on the sigma of white noise
    return kSplineGain * kSplineGain * data_.noise.variance(strength * glow_(i));
  }

  void mark_object(const Image& lit) {
    dark_ = grid_.filter(lit, border_);
    grid_.each([&](Index i) { dark_(i) = dark_(i) > 0 ? 0.F : 1.F; });
  }

  void regress() {
    // The halo's shape is itself uncertain, which keeps its brightest parts from deciding alone.
    constexpr float kShapeError = 0.05F;
    const Image weight = grid_.map([&](Index i) {
      const float doubt = kShapeError * glow_(i);
      return dark_(i) * data_.share(i) / (data_.noise.variance(glow_(i)) + doubt * doubt);
    });
    const double one = grid_.sum([&](Index i) { return weight(i); });
    const double x = grid_.sum([&](Index i) { return weight(i) * glow_(i); });
    const double xx = grid_.sum([&](Index i) { return weight(i) * glow_(i) * glow_(i); });
    const double y = grid_.sum([&](Index i) { return weight(i) * data_.pixels(i); });
    const double xy = grid_.sum([&](Index i) { return weight(i) * glow_(i) * data_.pixels(i); });
    if (one == 0) return;
    // The 1 is a prior: a strength of 1 +- 1.
    const double spread = 1 + xx - (free_level_ ? x * x / one : 0);
    strength =
        static_cast<float>(std::max((1 + xy - (free_level_ ? x * y / one : 0)) / spread, 0.));
    strength_error = static_cast<float>(1 / std::sqrt(spread));
    level = free_level_ ? static_cast<float>((y - strength * x) / one) : 0;
  }

  const Grid& grid_;
  const Stack& data_;
  const EdgeFit& fit_;
  LineSpectrum halo_;
  Separable border_;
  bool free_level_;
  double frame_area_;
  Image glow_;
  Image dark_;    ///< 1 in the sky, and 0 on the object
  Image bright_;  ///< 1 where no halo could explain the light
  Image excess_;
};

/// The level of the darkest large part of the frame.
float darkest_level(const Grid& grid, const Stack& data) {
  const Image smooth = data.smoothed(grid);
  float level = 1e30F;
  for (int round = 0; round < 8; ++round) {
    const float limit = level + std::sqrt(data.noise.variance(level));
    const auto below = [&](Index i) { return smooth(i) <= limit ? data.share(i) : 0; };
    const double count = grid.sum(below);
    if (count > 0)
      level = static_cast<float>(grid.sum([&](Index i) { return below(i) * smooth(i); }) / count);
  }
  return level;
}

}  // namespace

void recalibrate(Problem& problem, EdgeFit& fit) {
  const Grid& grid = problem.grid;
  const bool free_level = !problem.settings.sky_level();
  const bool free_psf = !problem.settings.fixed_psf;
  if (!free_level && !free_psf) return;
  const auto shift_sky = [&](float level) {
    problem.data.subtract_sky(grid, level);
    grid.each([&](Index i) { fit.object(i) = larger(fit.object(i) - level, 0); });
  };
  const auto note = [&](const std::string& text) {
    if (free_psf) problem.findings.notes.push_back(text);
  };
  if (free_level) shift_sky(darkest_level(grid, problem.data));

  constexpr Index kSteps = 15;
  const Anatomy psf(problem.psf);
  fit.descend(kSteps);
  DarkSky sky(problem, fit, psf, free_level);
  const auto plausible = [&] {
    const float change = psf.core_share(sky.strength) / psf.core_share(1);
    return change > 0.33F && change < 3;
  };
  for (const float tolerance : {0.3F, 0.2F, 0.15F, 0.15F}) {
    for (int round = 0; round < 2; ++round) {
      // The weaker the core, the less a faint part of the object stands out.
      sky.refine(tolerance * std::clamp(2 * psf.core_share(sky.strength), 0.3F, 1.F));
      sky.update_glow();
    }
    if (sky.share_of_frame() < kLeastSky) break;
    shift_sky(std::exchange(sky.level, 0));
    if (plausible()) fit.set_psf(psf.with(sky.strength));
    fit.descend(kSteps);
    sky.update_glow();
  }

  fit.set_psf(problem.psf);
  const bool sharp = sky.has_sharp_edge();
  const double shape_error = sky.shape_error();
  const bool like_halo = plausible() && shape_error < 0.25;
  if (sky.share_of_frame() < kLeastSky || !(sky.is_flat() || (sharp && like_halo))) {
    if (free_level) problem.data.subtract_sky(grid, -problem.data.noise.sky);
    fit.object = problem.data.first_guess(grid);
    return note("The object fills the frame, so the PSF is left alone.");
  }
  if (!free_psf || std::abs(sky.strength - 1) < std::max(3 * sky.strength_error, 0.01F))
    return note("The PSF agrees with the dark sky, and is left alone.");
  // An object's faint outskirts can pass for a stronger halo, but never for a weaker one.
  const bool stronger = sky.strength > 1;
  if (stronger && !sharp)
    return note("The object fades into the sky as a halo would, so the PSF is left alone.");
  if (!like_halo || (stronger && shape_error > 0.08))
    return note(
        "The light in the sky is not shaped like the PSF's halo, so the PSF is left alone.");
  problem.findings.psfs = {psf.with(sky.strength)};
  fit.set_psf(problem.findings.psfs[0]);
  note(
      fmt::format("The PSF is recalibrated on the dark sky: its core holds {:.1f}% of the light, "
                  "not {:.1f}%.",
                  100 * psf.core_share(sky.strength), 100 * psf.core_share(1)));
}

}  // namespace skysharp::extended
