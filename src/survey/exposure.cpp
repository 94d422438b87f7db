#include "survey/exposure.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "prepare/tile.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::survey {
namespace {

io::Planes open_image(const Path& path) {
  io::Planes image(io::FitsHdu(io::Location::parse(path), io::FitsHdu::Kind::image));
  if (image.count() != 1) {
    throw InputError(image.name(), fmt::format("has {} planes; choose one of them with [*,*,PLANE]",
                                               image.count()));
  }
  const Box& box = image.size();
  if (std::min(box.rows, box.cols) < kSmallestStamp ||
      std::max(box.rows, box.cols) > kLargestImage) {
    throw InputError(image.name(),
                     fmt::format("is {} x {} pixels, and each side must be from {} to {}", box.cols,
                                 box.rows, kSmallestStamp, kLargestImage));
  }
  return image;
}

}  // namespace

Exposure::Exposure(const FieldSettings& settings)
    : settings_(settings),
      image_(open_image(settings.image)),
      weight_(open_map(settings.weight)),
      mask_(open_map(settings.mask)),
      segmentation_(open_map(settings.segmentation)),
      background_(open_map(settings.background)),
      wcs_(io::Wcs::parse(image_.header().cards(), name())),
      saturation_(static_cast<float>(settings.saturation > 0
                                         ? settings.saturation
                                         : image_.header().number("SATURATE").value_or(0))) {
  if (weight_ && settings.weight_type == "none") {
    throw InputError(settings.weight, "needs --weight-type: invvar, variance, rms or relative");
  }
}

std::optional<io::Planes> Exposure::open_map(const Path& path) const {
  if (path.empty()) return std::nullopt;
  io::Planes map = open_image(path);
  if (map.size() != box()) {
    throw InputError(map.name(),
                     fmt::format("is {} x {} pixels, and {} is {} x {}", map.size().cols,
                                 map.size().rows, name(), box().cols, box().rows));
  }
  return map;
}

void Exposure::apply_mask(Observation& tile) const {
  std::uint64_t bad_bits = settings_.mask_bits.empty() ? ~std::uint64_t{0} : 0;
  for (const std::int64_t position : settings_.mask_bits) bad_bits |= std::uint64_t{1} << position;
  const auto flags = mask_->read<std::int64_t>(0, tile.box);
  for (Index i = 0; i < flags.size(); ++i) {
    tile.pixels(i) =
        (static_cast<std::uint64_t>(flags(i)) & bad_bits) == 0 ? tile.pixels(i) : kMissing;
  }
}

Observation Exposure::read(const Box& box) const {
  Observation tile{box, image_.read(0, box)};
  tile.gain = settings_.gain;
  if (wcs_) tile.mapping = std::make_shared<io::Wcs>(*wcs_);
  prepare::apply_saturation(tile, saturation_);
  if (mask_) apply_mask(tile);
  if (weight_) prepare::apply_weights(tile, weight_->read(0, box), settings_.weight_type);
  prepare::prepare_tile(tile, background_ ? background_->read(0, box) : Image(),
                        settings_.sky == "estimate" ? settings_.sky_cell : 0);
  if (segmentation_)
    tile.segmentation = segmentation_->read<std::int64_t>(0, box).cast<std::int32_t>();
  return tile;
}

}  // namespace skysharp::survey
