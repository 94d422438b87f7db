#include "exposure.hpp"

#include <cmath>

#include <fmt/format.h>

#include "rescaling.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/math/statistics.hpp"
#include "skysharp/survey/background.hpp"
#include "skysharp/survey/padding.hpp"

namespace skysharp::survey {
namespace {

/// A pixel this many times noisier than the quietest is how some maps mark a bad one.
constexpr float kUselessNoise = 1e4F;
/// Bounds the memory that a compressed image takes, to about 100 MB.
constexpr Index kBandWidth = 24'000;
constexpr Index kNarrowImage = 2200;

}  // namespace

template <class Value>
Exposure::Plane<Value>::Plane(const Path& path)
    : hdu(io::Location::parse(path), io::FitsHdu::Kind::image) {
  const io::FitsHdu::Planes planes = hdu.planes();
  if (planes.count != 1) {
    throw InputError(hdu.name(), fmt::format("has {} planes; choose one of them with [*,*,PLANE]",
                                             planes.count));
  }
  index = planes.first;
  box = planes.size;
  if (std::min(box.rows, box.cols) < kSmallestStamp ||
      std::max(box.rows, box.cols) > kLargestImage) {
    throw InputError(hdu.name(),
                     fmt::format("is {} x {} pixels, and each side must be from {} to {}", box.cols,
                                 box.rows, kSmallestStamp, kLargestImage));
  }
}

template <class Value>
Pixels<Value> Exposure::Plane<Value>::read(const Box& part) const {
  const auto fetch = [&](const Box& wanted, Pixels<Value>& pixels) {
    pixels.resize(wanted.rows, wanted.cols);
    hdu.read_box(index, wanted, pixels.data());
  };
  // Keeping a band of whole rows saves reading a narrow image in small pieces, and unpacking each
  // row of fpack's again for every tile along it.
  const bool in_rows = box.cols <= kNarrowImage ||
                       (hdu.number("ZNAXIS1") &&
                        hdu.number("ZTILE1").value_or(box.cols) > static_cast<double>(part.cols));
  Pixels<Value> pixels;
  if (!in_rows) {
    fetch(part, pixels);
    return pixels;
  }
  if (!band_box.contains(part)) {
    const Box wanted =
        Box{part.top, part.left / kBandWidth * kBandWidth, part.rows, kBandWidth + part.cols} & box;
    band_box = {};
    fetch(wanted, band);
    band_box = wanted;
  }
  return crop(band, part.within(band_box));
}

Exposure::Exposure(const FieldSettings& settings)
    : settings_(settings),
      image_(settings.image),
      box_(image_.box),
      weight_(open_map<float>(settings.weight)),
      mask_(open_map<std::int64_t>(settings.mask)),
      segmentation_(open_map<std::int64_t>(settings.segmentation)),
      background_(open_map<float>(settings.background)),
      wcs_(io::Wcs::parse(image_.hdu.cards(), name())),
      saturation_(static_cast<float>(settings.saturation > 0
                                         ? settings.saturation
                                         : image_.hdu.number("SATURATE").value_or(0))) {
  if (weight_ && settings.weight_type == "none") {
    throw InputError(settings.weight, "needs --weight-type: invvar, variance, rms or relative");
  }
}

template <class Value>
std::optional<Exposure::Plane<Value>> Exposure::open_map(const Path& path) const {
  if (path.empty()) return std::nullopt;
  const Plane<Value> map(path);
  if (map.box != box_) {
    throw InputError(map.hdu.name(),
                     fmt::format("is {} x {} pixels, and {} is {} x {}", map.box.cols, map.box.rows,
                                 name(), box_.cols, box_.rows));
  }
  return map;
}

void Exposure::read_noise_map(Tile& tile) const {
  Image& map = tile.noise_map = weight_->read(tile.box);
  const std::string& type = settings_.weight_type;
  if (type == "variance") map = map.sqrt();
  if (type == "invvar" || type == "relative") map = map.sqrt().inverse();
  // Bad pixels may be most of a tile, so the good ones are found from the quietest.
  const Image sample = map(Eigen::seq(0, map.rows() - 1, 7), Eigen::seq(0, map.cols() - 1, 7));
  const float quiet = math::quantile((sample > 0).select(sample, kMissing), 0.002);
  map *= 1 / quiet;
  if (type != "relative") tile.declared_sigma = quiet;
  for (Index i = 0; i < map.size(); ++i) {
    const bool usable = map(i) > 0 && map(i) < kUselessNoise;
    tile.pixels(i) = usable ? tile.pixels(i) : kMissing;
  }
}

void Exposure::discard_bad_pixels(Tile& tile) const {
  if (mask_) {
    std::uint64_t bad_bits = settings_.mask_bits.empty() ? ~std::uint64_t{0} : 0;
    for (const std::int64_t position : settings_.mask_bits)
      bad_bits |= std::uint64_t{1} << position;
    const auto flags = mask_->read(tile.box);
    for (Index i = 0; i < flags.size(); ++i) {
      tile.pixels(i) =
          (static_cast<std::uint64_t>(flags(i)) & bad_bits) == 0 ? tile.pixels(i) : kMissing;
    }
  }
  if (weight_) read_noise_map(tile);
}

Tile Exposure::read(const Box& box) const {
  Tile tile{box, image_.read(box)};
  if (saturation_ > 0 && largest_magnitude(tile.pixels) >= saturation_) {
    tile.saturated = tile.pixels >= saturation_;
    tile.pixels = tile.saturated.select(kMissing, tile.pixels);
  }
  discard_bad_pixels(tile);
  discard_padding(tile.pixels);
  tile.unit = rescale(tile.pixels);
  tile.declared_sigma /= static_cast<float>(tile.unit);
  if (background_) {
    tile.sky = background_->read(box) / static_cast<float>(tile.unit);
  } else if (settings_.sky == "estimate") {
    tile.sky = estimate_background(tile.pixels, settings_.sky_cell);
  }
  if (tile.sky.size() > 0) tile.pixels -= tile.sky;

  // This many pixels give the noise to 0.3%.
  constexpr Index kSampleSide = 320;
  for (const Box& sample :
       {Box::of(tile.pixels).resized(kSampleSide, kSampleSide) & Box::of(tile.pixels),
        Box::of(tile.pixels)}) {
    tile.noise =
        weight_ ? estimate_noise(Image(crop(tile.pixels, sample) / crop(tile.noise_map, sample)))
                : estimate_noise(crop(tile.pixels, sample));
    if (std::isfinite(tile.noise.sky)) break;
  }
  if (segmentation_) tile.segmentation = segmentation_->read(box).cast<std::int32_t>();
  return tile;
}

}  // namespace skysharp::survey
