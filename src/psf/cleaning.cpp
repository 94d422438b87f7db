#include "psf/cleaning.hpp"

#include <cmath>

#include "math/resampling.hpp"
#include "math/separable.hpp"
#include "math/statistics.hpp"

namespace skysharp::psf {
namespace {

/// The outermost lines of pixels on each side of a square, side by side.
Image frame_of(const Image& image, const Box& square, Index lines) {
  const auto pixels = crop(image, square);
  const Index inner = square.rows - 2 * lines;
  Image frame(lines, 2 * (square.cols + inner));
  frame << pixels.topRows(lines), pixels.bottomRows(lines),
      pixels.block(lines, 0, inner, lines).transpose(),
      pixels.block(lines, square.cols - lines, inner, lines).transpose();
  return frame;
}

/// From differences of a high order, which smooth wings do not raise.
float noise_in(const Image& frame) {
  const Image steps = frame.row(0) - frame.row(1);
  const auto from = [&](Index first) { return steps.middleCols(first, steps.size() - 3); };
  return math::robust_sigma(from(0) - 3 * from(1) + 3 * from(2) - from(3)) / std::sqrt(40.F);
}

/// What the outskirts of a PSF image hold besides its wings.
struct Outskirts {
  float sky = 0;
  float noise = 0;
};

/// Wings fall off, and sky does not. Two frames around the core tell them apart.
Outskirts examine_outskirts(const Image& image) {
  constexpr Index kLeastReach = 6;
  /// Wings never fall as slowly as this power of the radius.
  constexpr float kShallowestPower = 1;
  /// Of the peak. Frames that differ by more lie on the core.
  constexpr float kOnCore = 0.03F;
  const auto [row, col] = peak_of(image);
  const Index reach = std::min({row, col, image.rows() - 1 - row, image.cols() - 1 - col});
  if (reach < kLeastReach) return {};
  const Index lines = std::max<Index>(reach / 5, 2);
  const auto frame_at = [&](Index radius) {
    return frame_of(image, Box::around(row, col, 2 * radius + 1, 2 * radius + 1), lines);
  };
  const Image outer_frame = frame_at(reach);
  const float noise = noise_in(outer_frame);

  const Index nearer = 2 * reach / 3;
  const float ratio =
      static_cast<float>(2 * reach + 1 - lines) / static_cast<float>(2 * nearer + 1 - lines);
  const float level = math::median(outer_frame);
  // Noise that is large beside the level would make some pixels negative. Diffraction rings do not.
  if (outer_frame.minCoeff() >= 0 && level < 2 * math::robust_sigma(outer_frame - level)) return {};
  const float inner_level = math::median(frame_at(nearer));
  const float fall = std::max(inner_level - level, 0.F);
  const auto under_wings = [&](float power) { return level - fall / (std::pow(ratio, power) - 1); };
  const float error = 4 * noise / std::sqrt(static_cast<float>(outer_frame.size()));
  const bool has_sky = (level < -error || under_wings(kShallowestPower) > error) &&
                       fall < kOnCore * (image(row, col) - level);
  if (!has_sky) return {0, noise};
  // A third frame, as much nearer again, tells how fast these wings fall.
  const float growth =
      (math::median(frame_at(std::max(2 * nearer / 3 + 1, lines))) - inner_level) / (fall + 1e-30F);
  return {under_wings(std::clamp(std::log(std::max(growth, 1.F)) / std::log(ratio), 3.F, 6.F)),
          noise};
}

/// The centroid of what is above that share of the peak, as (row, column).
Eigen::Vector2d core_of(const Image& image, float share) {
  const Image core = (image - share * image.maxCoeff()).max(0.F);
  return Eigen::Vector2f((core.rowwise().sum() * axis(core.rows(), 0)).sum(),
                         (core.colwise().sum().transpose() * axis(core.cols(), 0)).sum())
             .cast<double>() /
         core.sum();
}

Eigen::Vector2d origin_of(const Image& image, const Eigen::Vector2d& central, double step) {
  /// In the observation's pixels. Coma moves a core that far from the true origin.
  constexpr double kFarthestCore = 0.5;
  const Eigen::Vector2d core = core_of(image, 0.5F);
  const Eigen::Vector2d middle =
      Eigen::Vector2<Index>(image.rows() - 1, image.cols() - 1).cast<double>() / 2;
  Eigen::Vector2d origin = (core - middle).norm() < (core - central).norm() ? middle : central;
  if ((core - origin).norm() * step <= kFarthestCore) return origin;
  // A lower cut may be misled by a lobe, but is more exact for a narrow or blocky core.
  const Eigen::Vector2d exact = core_of(image, 0.25F);
  return (exact - origin).norm() * step > kFarthestCore ? exact : origin;
}

/// Takes the fine detail out wherever the first image has no more of it than its noise explains.
/// What is taken out is itself made free of smooth light, so that the wings keep their flux.
void tame_wings(std::vector<Image>& terms, float noise) {
  const math::Separable blur = math::Separable::spline(0);
  const auto detail_of = [&](const Image& image) -> Image { return image - blur.apply(image); };
  const Image share_of_noise =
      (2 * blur.apply((detail_of(terms[0]) / noise).square()).inverse()).min(1.F);
  for (Image& term : terms) term -= detail_of(share_of_noise * detail_of(term));
}

}  // namespace

std::vector<PsfImage> clean(std::vector<Image> terms, double step) {
  /// An error in the transfer function that no result would show.
  constexpr float kHarmless = 3e-4F;
  Image& first = terms[0];
  const Eigen::Vector2d central =
      Eigen::Vector2<Index>(first.rows() / 2, first.cols() / 2).cast<double>();
  Eigen::Vector2d origin = central;
  PsfRepair repair;
  if (all_finite(first) && first.maxCoeff() > first.minCoeff()) {
    const auto [sky, noise] = examine_outskirts(first);
    const auto area = static_cast<float>(first.size());
    if (std::abs(sky) * area > kHarmless * std::abs(first.sum())) {
      first -= sky;
      repair.sky = sky / first.maxCoeff();
    }
    if (psf_fault(first) == nullptr) {
      if (noise * std::sqrt(area) > kHarmless * first.sum()) tame_wings(terms, noise);
      origin = origin_of(first, central, step);
      repair.offset = step * (origin - central).reverse();
    }
  }
  std::vector<PsfImage> cleaned;
  cleaned.reserve(terms.size());
  for (Image& term : terms) {
    cleaned.push_back({step == 1 && origin == central ? std::move(term)
                                                      : math::resample_lanczos(term, step, origin),
                       std::exchange(repair, {})});
  }
  return cleaned;
}

PsfImage clean(Image image, double step) {
  std::vector<Image> terms;
  terms.push_back(std::move(image));
  return std::move(clean(std::move(terms), step)[0]);
}

}  // namespace skysharp::psf
