#include "prepare/detection.hpp"

#include <array>

#ifdef SKYSHARP_HAS_SEP
extern "C" {
#include <sep.h>
}
#endif

#include "math/fft.hpp"
#include "math/inpainting.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::prepare {

#ifdef SKYSHARP_HAS_SEP

namespace {

constexpr std::array<float, 9> kFilter{1, 2, 1, 2, 4, 2, 1, 2, 1};

/// How much more of that noise than of white noise passes the filter.
float filtered_excess(const Noise& noise) {
  constexpr Index kSide = 32;
  const Image passed =
      math::transfer_function(Eigen::Map<const Image>(kFilter.data(), 3, 3), kSide, kSide).abs2() *
      math::frequencies(kSide, kSide)->multiplicity;
  return std::sqrt((passed * noise.colour(kSide, kSide)).sum() / passed.sum());
}

}  // namespace

/// With SExtractor's default filter, area and deblending.
Positions detect(const Observation& tile, double threshold, const std::string& name) {
  if (!(tile.noise.noise.sigma > 0)) return {};
  constexpr float kLeastArea = 5;
  const Noise& noise = tile.noise.noise;
  const float sigma = noise.sigma * filtered_excess(noise);
  // Correlated noise makes wider peaks too.
  const auto area = static_cast<int>(
      std::lround(kLeastArea * std::max(std::pow(noise.large_scale_sigma() / sigma, 2.F), 1.F)));
  Image significance = tile.pixels / sigma;
  if (tile.relative_sigma.size() > 0) significance /= tile.relative_sigma;
  math::bridge_gaps(significance);

  sep_image image{};
  image.data = significance.data();
  image.dtype = SEP_TFLOAT;
  image.w = static_cast<int>(significance.cols());
  image.h = static_cast<int>(significance.rows());
  sep_set_extract_pixstack(significance.size() + 1);
  sep_set_sub_object_limit(1 << 14);
  sep_catalog* found = nullptr;
  const int status = sep_extract(&image, static_cast<float>(threshold), SEP_THRESH_ABS, area,
                                 kFilter.data(), 3, 3, SEP_FILTER_CONV, 32, 0.005, 1, 1, &found);
  const std::unique_ptr<sep_catalog, decltype(&sep_catalog_free)> owner(found, sep_catalog_free);
  if (status != 0) {
    std::array<char, 512> message{};
    sep_get_errmsg(status, message.data());
    throw InputError(name, std::string("detection failed: ") + message.data());
  }
  const Eigen::Vector2d first_pixel(tile.box.left + 1, tile.box.top + 1);
  Positions positions(found->nobj);
  for (int i = 0; i < found->nobj; ++i)
    positions[i] = first_pixel + Eigen::Vector2d(found->x[i], found->y[i]);
  return positions;
}

#else

Positions detect(const Observation& /*tile*/, double /*threshold*/, const std::string& name) {
  throw InputError(name,
                   "needs --catalog: this skysharp was built without the SEP library, "
                   "so it cannot detect objects");
}

#endif

}  // namespace skysharp::prepare
