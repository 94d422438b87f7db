#include "io/planes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/limits.hpp"
#include "io/files.hpp"
#include "io/npy.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

/// Bounds the memory that a compressed image takes, to about 100 MB.
constexpr Index kBandWidth = 24'000;
constexpr Index kNarrowImage = 2200;

}  // namespace

Planes::Planes(const FitsHdu& hdu) { append(hdu); }

Planes::Planes(const std::vector<Path>& files) {
  constexpr std::int64_t kMostFrames = 100'000;
  for (const Path& file : files) {
    const FitsHdu hdu(Location::parse(file), FitsHdu::Kind::image);
    if (hdu.planes().count > kMostFrames)
      throw InputError(hdu.name(), fmt::format("has more than {} frames", kMostFrames));
    append(hdu);
  }
}

Planes::Planes(std::string name, std::int64_t count, const Box& size,
               std::function<Image(std::int64_t plane)> read)
    : name_(std::move(name)), count_(count), size_(size), read_(std::move(read)) {}

void Planes::append(const FitsHdu& hdu) {
  const auto [size, first, count] = hdu.planes();
  if (hdus_.empty()) {
    name_ = hdu.name();
    size_ = size;
  } else if (size != size_) {
    throw InputError(hdu.name(),
                     fmt::format("is {} x {} pixels, and the frames before it are {} x {}",
                                 size.cols, size.rows, size_.cols, size_.rows));
  }
  hdus_.push_back({hdu, first, count_});
  count_ += count;
}

template <class Value>
Pixels<Value> Planes::read(std::int64_t plane, const Box& part) const {
  if (read_) {
    const Image whole = read_(plane);
    return crop(whole, part).template cast<Value>();
  }
  const Hdu& source = *(std::ranges::upper_bound(hdus_, plane, {}, &Hdu::start) - 1);
  const FitsHdu& hdu = source.hdu;
  const auto fetch = [&](const Box& wanted, Pixels<Value>& pixels) {
    const std::int64_t index = source.first + plane - source.start;
    pixels.resize(wanted.rows, wanted.cols);
    if (wanted == size_)
      return hdu.read_pixels(index * pixels.size(), pixels.size(), pixels.data());
    hdu.read_box(index, wanted, pixels.data());
  };
  // A band saves reading a narrow image in small pieces, and unpacking each row of fpack's again
  // for every tile along it.
  const bool in_band = part.cols < size_.cols &&
                       (size_.cols <= kNarrowImage ||
                        (hdu.number("ZNAXIS1") && hdu.number("ZTILE1").value_or(size_.cols) >
                                                      static_cast<double>(part.cols)));
  if (!in_band) {
    Pixels<Value> pixels;
    fetch(part, pixels);
    return pixels;
  }
  auto& band = std::get<Band<Value>>(bands_);
  if (band.plane != plane || !band.box.contains(part)) {
    band.plane = -1;
    band.box =
        Box{part.top, part.left / kBandWidth * kBandWidth, part.rows, kBandWidth + part.cols} &
        size_;
    fetch(band.box, band.pixels);
    band.plane = plane;
  }
  return crop(band.pixels, part.within(band.box));
}

template Image Planes::read(std::int64_t, const Box&) const;
template Pixels<std::int64_t> Planes::read(std::int64_t, const Box&) const;

Planes open_cube(const Location& location) {
  const bool npy = read_start(location.file, 6) == "\x93NUMPY";
  if (!npy && !is_fits(location.file))
    throw InputError(location.file, "is neither a FITS nor an npy file");
  Planes cube = npy ? open_npy(location) : Planes(FitsHdu(location, FitsHdu::Kind::image));
  const Box& size = cube.size();
  if (std::max(size.rows, size.cols) > kLargestStamp) {
    throw InputError(cube.name(),
                     fmt::format("is {} x {} pixels, and the limit for a stamp or a PSF is {}",
                                 size.cols, size.rows, kLargestStamp));
  }
  return cube;
}

}  // namespace skysharp::io
