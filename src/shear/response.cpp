#include "shear/response.hpp"

#include <fmt/format.h>

#include "core/checksum.hpp"
#include "core/limits.hpp"
#include "measure/moments.hpp"
#include "shear/metacalibration.hpp"

namespace skysharp::shear {
namespace {

/// A square, since a window that follows the object's shape would not follow an added shear.
Patch square_of(const measure::Restoration& object) {
  const Cutout& cutout = object.cutout;
  if (!cutout.ready_cut) return cutout.square;
  /// An object is in the middle of its stamp unless its centroid is farther from there, in pixels.
  constexpr double kFarthest = 3;
  const Eigen::Vector2d given = object.source.pixel();
  const Eigen::Vector2d centre =
      (object.centroid() - given).norm() > kFarthest ? object.centroid() : given;
  const Index side = std::max(cutout.window.rows, cutout.window.cols);
  const Box box = box_at(centre.x(), centre.y(), {0, 0, side, side});
  return {box, cut(cutout.stamp.pixels, box, kMissing)};
}

/// A ready-cut stamp is known by its pixels, since its row and position recur in every cube.
Random random_for(const Cutout& cutout, const Source& source) {
  const Image& pixels = cutout.stamp.pixels;
  const std::int64_t place =
      cutout.ready_cut ? static_cast<std::uint32_t>(
                             checksum(std::as_bytes(std::span(pixels.data(), pixels.size()))))
                       : nearest_pixel(source.y) * kLargestImage + nearest_pixel(source.x);
  return {place, source.id, Purpose::second_noise};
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
  return coloured(white, noise);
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

Estimate estimate(const Stamp& stamp, const methods::Restorer& restorer, bool turned) {
  const Likelihood likelihood(stamp, Box::of(stamp.pixels));
  const Image restored = restorer(likelihood).pixels;
  Estimate result{.snr = likelihood.fit(restored).snr};
  if (const auto shape = measure::adaptive_shape(restored, measure::Aperture::central(restored))) {
    const std::complex<float> g(measure::weighted_ellipticity(restored, shape->aperture));
    result.g = Eigen::Vector2f(g.real(), g.imag()) * (turned ? -1 : 1);
    result.size = static_cast<float>(shape->size);
  }
  return result;
}

}  // namespace

Response::Response(Schema& schema) {
  estimate_ = {
      schema.add<float>("shear_g1", "1", "The uncalibrated shear estimate along the x axis"),
      schema.add<float>("shear_g2", "1", "The same along the diagonal x = y")};
  for (const int of : {1, 2}) {
    for (const int by : {1, 2}) {
      response_[of - 1][by - 1] =
          schema.add<float>(fmt::format("shear_r{}{}", of, by), "1",
                            fmt::format("The response of shear_g{} to a shear g{}", of, by));
    }
  }
  const auto add_versions = [&](const char* name, const char* unit, const char* what) {
    std::array<Key<float>, kVersions> keys{schema.add<float>(
        name, unit, fmt::format("The {} in the image that shear_g1 was measured in", what))};
    for (std::size_t version = 1; version < kVersions; ++version) {
      const std::size_t component = (version + 1) / 2;
      const bool up = version % 2 != 0;
      keys[version] =
          schema.add<float>(fmt::format("{}_{}{}", name, component, up ? 'p' : 'm'), unit,
                            fmt::format("{} after a shear g{} of {:+}", name, component,
                                        up ? kShearStep : -kShearStep));
    }
    return keys;
  };
  snr_ = add_versions("shear_snr", "1", "SNR");
  size_ = add_versions("shear_size", "pixel", "size");
}

void Response::measure(const measure::Restoration& object, const methods::Restorer& restorer,
                       Record row) const {
  const Cutout& cutout = object.cutout;
  const Patch model{object.likelihood.window(), object.fit.reconvolved * object.likelihood.sigma()};
  const Patch square = square_of(object);
  const Box& window = square.box;
  const Noise& noise = cutout.stamp.noise;
  Random random = random_for(cutout, object.source);
  const auto completed = [&](const Patch& patch, const Patch& light) {
    Image whole = cut(patch.pixels, window.within(patch.box), kMissing);
    if (all_finite(whole)) return whole;
    const Image filling = light.in(window) + centred_noise(random, window.rows, noise);
    return Image(whole.isFinite().select(whole, filling));
  };
  const Image second_noise = completed(cutout.second_noise, {});
  // A network has a slight bias of its own towards one axis. Turning half the objects cancels it.
  const bool turned = toss(second_noise);
  const Metacalibration versions({completed(square, model), cutout.stamp.psf, noise}, second_noise,
                                 turned);
  const auto measured = [&](float g1, float g2) {
    return estimate(versions.sheared(g1, g2), restorer, turned);
  };

  const std::array found{measured(0, 0), measured(kShearStep, 0), measured(-kShearStep, 0),
                         measured(0, kShearStep), measured(0, -kShearStep)};
  for (const int of : {0, 1}) {
    row.set(estimate_[of], found[0].g[of]);
    for (const int by : {0, 1})
      row.set(response_[of][by],
              (found[2 * by + 1].g[of] - found[2 * by + 2].g[of]) / (2 * kShearStep));
  }
  for (std::size_t version = 0; version < kVersions; ++version) {
    row.set(snr_[version], found[version].snr);
    row.set(size_[version], found[version].size);
  }
}

}  // namespace skysharp::shear
