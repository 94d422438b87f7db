#include "shear.hpp"

#include "skysharp/core/limits.hpp"
#include "skysharp/math/noise.hpp"
#include "skysharp/measure/metacalibration.hpp"
#include "skysharp/measure/shape.hpp"

namespace skysharp::pipeline {
namespace {

/// A square, since a window that follows the object's shape would not follow an added shear.
Patch square_of(const survey::Cutout& cutout, const Row& row) {
  if (!cutout.ready_cut) return cutout.square;
  /// An object is in the middle of its stamp unless its centroid is farther from there, in pixels.
  constexpr double kFarthest = 3;
  const bool elsewhere = std::hypot(row.centroid_x - row.x, row.centroid_y - row.y) > kFarthest;
  const Index side = std::max(cutout.window.rows, cutout.window.cols);
  const Box box = survey::box_at(elsewhere ? row.centroid_x : row.x,
                                 elsewhere ? row.centroid_y : row.y, {0, 0, side, side});
  return {box, cut(cutout.observation.pixels, box, kMissing)};
}

/// A ready-cut stamp is known by its pixels, since its row and position recur in every cube.
Random random_for(const survey::Cutout& cutout, const Row& row) {
  const Image& pixels = cutout.observation.pixels;
  const std::int64_t place =
      cutout.ready_cut
          ? stamp_checksum(std::span(pixels.data(), pixels.size()))
          : survey::nearest_pixel(row.y) * kLargestImage + survey::nearest_pixel(row.x);
  return {place, row.id, Purpose::second_noise};
}

/// Drawn from the centre outwards, so that the noise on an object does not depend on its window.
Image centred_noise(Random& random, Index size, const Noise& noise) {
  Image white(size, size);
  for (Index first = size / 2 - 1, last = size / 2; first >= 0; --first, ++last) {
    for (Index i = 0; i < last - first; ++i) {
      for (float* pixel : {&white(first, first + i), &white(first + i, last),
                           &white(last, last - i), &white(last - i, first)})
        *pixel = random.normal();
    }
  }
  return math::coloured(white, noise);
}

/// A fair coin. It is tossed by the second noise field, so that simulations which share that field
/// share all that is random, and their noise cancels.
bool toss(const Image& second_noise) {
  const Box middle = Box::of(second_noise).resized(15, 15);
  const auto around = crop(second_noise, middle);
  return around.topLeftCorner<4, 4>().sum() > around.bottomRightCorner<4, 4>().sum();
}

/// An object with no clear peak has an ellipticity of 0. To leave it out would be a selection that
/// the response knows nothing of.
struct Estimate {
  Eigen::Vector2f g{0, 0};
  float snr = kMissing;
  float size = kMissing;
};

Estimate estimate(const Observation& observation, const methods::Restorer& restorer, bool turned) {
  const methods::Problem problem(observation, Box::of(observation.pixels));
  const auto [restored, iterations, converged] = restorer(problem);
  Estimate result{.snr = problem.fit(restored).snr};
  if (const auto shape = measure::adaptive_shape(restored, measure::Aperture::central(restored))) {
    const std::complex<float> g(measure::weighted_ellipticity(restored, shape->aperture));
    result.g = Eigen::Vector2f(g.real(), g.imag()) * (turned ? -1 : 1);
    result.size = static_cast<float>(shape->size);
  }
  return result;
}

}  // namespace

ShearColumns measure_shear(const survey::Cutout& cutout, const Patch& model, const Row& row,
                           const methods::Restorer& restorer) {
  const Patch square = square_of(cutout, row);
  const Box& window = square.box;
  const Noise& noise = cutout.observation.noise;
  Random random = random_for(cutout, row);
  const auto completed = [&](const Patch& patch, const Patch& light) {
    Image whole = cut(patch.pixels, window.within(patch.box), kMissing);
    if (all_finite(whole)) return whole;
    const Image filling = light.in(window) + centred_noise(random, window.rows, noise);
    return Image(whole.isFinite().select(whole, filling));
  };
  const Image second_noise = completed(cutout.second_noise, {});
  // A network has a slight bias of its own towards one axis. Turning half the objects cancels it.
  const bool turned = toss(second_noise);
  const measure::Metacalibration versions({completed(square, model), cutout.observation.psf, noise},
                                          second_noise, turned);
  const auto measured = [&](float g1, float g2) {
    return estimate(versions.sheared(g1, g2), restorer, turned);
  };

  const Estimate plain = measured(0, 0);
  const Estimate up1 = measured(kShearStep, 0);
  const Estimate down1 = measured(-kShearStep, 0);
  const Estimate up2 = measured(0, kShearStep);
  const Estimate down2 = measured(0, -kShearStep);
  const Eigen::Vector2f by_g1 = (up1.g - down1.g) / (2 * kShearStep);
  const Eigen::Vector2f by_g2 = (up2.g - down2.g) / (2 * kShearStep);
  return {.g1 = plain.g[0],
          .g2 = plain.g[1],
          .r11 = by_g1[0],
          .r12 = by_g2[0],
          .r21 = by_g1[1],
          .r22 = by_g2[1],
          .snr = plain.snr,
          .snr_1p = up1.snr,
          .snr_1m = down1.snr,
          .snr_2p = up2.snr,
          .snr_2m = down2.snr,
          .size = plain.size,
          .size_1p = up1.size,
          .size_1m = down1.size,
          .size_2p = up2.size,
          .size_2m = down2.size};
}

}  // namespace skysharp::pipeline
