#include "skysharp/survey/detection.hpp"

#ifdef SKYSHARP_HAS_SEP
extern "C" {
#include <sep.h>
}
#endif

#include "catalog.hpp"
#include "exposure.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/stop.hpp"
#include "skysharp/math/inpainting.hpp"
#include "tiling.hpp"

namespace skysharp::survey {
namespace {

#ifdef SKYSHARP_HAS_SEP

/// With SExtractor's default filter, area and deblending.
std::vector<Eigen::Vector2d> detect_in(const Tile& tile, double threshold,
                                       const std::string& name) {
  if (!(tile.noise.noise.sigma > 0)) return {};
  Image significance = tile.pixels / tile.noise.noise.sigma;
  if (tile.noise_map.size() > 0) significance /= tile.noise_map;
  math::bridge_gaps(significance);

  sep_image image{};
  image.data = significance.data();
  image.dtype = SEP_TFLOAT;
  image.w = static_cast<int>(significance.cols());
  image.h = static_cast<int>(significance.rows());
  constexpr std::array<float, 9> kFilter{1, 2, 1, 2, 4, 2, 1, 2, 1};
  sep_set_extract_pixstack(significance.size() + 1);
  sep_set_sub_object_limit(1 << 14);
  sep_catalog* found = nullptr;
  const int status = sep_extract(&image, static_cast<float>(threshold), SEP_THRESH_ABS, 5,
                                 kFilter.data(), 3, 3, SEP_FILTER_CONV, 32, 0.005, 1, 1, &found);
  const std::unique_ptr<sep_catalog, decltype(&sep_catalog_free)> owner(found, sep_catalog_free);
  if (status != 0) {
    std::array<char, 512> message{};
    sep_get_errmsg(status, message.data());
    throw InputError(name, std::string("detection failed: ") + message.data());
  }
  const Eigen::Vector2d first_pixel(tile.box.left + 1, tile.box.top + 1);
  std::vector<Eigen::Vector2d> positions(found->nobj);
  for (int i = 0; i < found->nobj; ++i)
    positions[i] = first_pixel + Eigen::Vector2d(found->x[i], found->y[i]);
  return positions;
}

#else

Positions detect_in(const Tile& /*tile*/, double /*threshold*/, const std::string& name) {
  throw InputError(name,
                   "needs --catalog: this skysharp was built without the SEP library, "
                   "so it cannot detect objects");
}

#endif

}  // namespace

Detector::Detector(const FieldSettings& settings)
    : exposure_(std::make_shared<Exposure>(settings)), threshold_(settings.detect_threshold) {}

Index Detector::tiles() const { return Tiling(exposure_->box()).count(); }

Positions Detector::detect(Index tile) const {
  stop_if_overdue();
  const Tiling tiling(exposure_->box());
  Positions found =
      detect_in(exposure_->read(tiling.with_margin(tile)), threshold_, exposure_->name());
  std::erase_if(found, [&](const Eigen::Vector2d& at) { return !lies_on(tiling.core(tile), at); });
  return found;
}

}  // namespace skysharp::survey
