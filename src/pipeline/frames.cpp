#include "frames.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {

Frames::Frames(const std::vector<Path>& files) {
  constexpr std::int64_t kMostFrames = 100'000;
  for (const Path& file : files) {
    const auto location = io::Location::parse(file);
    const io::FitsHdu hdu(location, io::FitsHdu::Kind::image);
    std::vector axes = hdu.axes();
    while (axes.size() > 3 && axes.back() == 1) axes.pop_back();
    if (axes.size() < 2 || axes.size() > 3)
      throw InputError(hdu.name(), fmt::format("has {} axes, not 2 or 3", axes.size()));
    const Box size{0, 0, axes[1], axes[0]};
    const std::int64_t planes = axes.size() == 3 ? axes[2] : 1;
    if (size.empty() || planes < 1) throw InputError(hdu.name(), "has no pixels");
    if (planes > kMostFrames)
      throw InputError(hdu.name(), fmt::format("has more than {} frames", kMostFrames));
    if (location.plane.value_or(0) >= planes)
      throw InputError(hdu.name(), fmt::format("has only {} planes", planes));
    if (!planes_.empty() && size != size_) {
      throw InputError(hdu.name(),
                       fmt::format("is {} x {} pixels, and the frames before it are {} x {}",
                                   size.cols, size.rows, size_.cols, size_.rows));
    }
    size_ = size;
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      if (location.plane.value_or(plane) == plane) planes_.push_back({hdu, plane});
    }
  }
}

Image Frames::read(Index frame, const Box& box) const {
  Image pixels(box.rows, box.cols);
  planes_[frame].hdu.read_box(planes_[frame].index, box, pixels.data());
  return pixels;
}

}  // namespace skysharp::pipeline
