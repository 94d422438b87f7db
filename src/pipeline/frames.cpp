#include "frames.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {

Frames::Frames(const std::vector<Path>& files) {
  constexpr std::int64_t kMostFrames = 100'000;
  for (const Path& file : files) {
    const io::FitsHdu hdu(io::Location::parse(file), io::FitsHdu::Kind::image);
    const auto [size, first, count] = hdu.planes();
    if (count > kMostFrames)
      throw InputError(hdu.name(), fmt::format("has more than {} frames", kMostFrames));
    if (!planes_.empty() && size != size_) {
      throw InputError(hdu.name(),
                       fmt::format("is {} x {} pixels, and the frames before it are {} x {}",
                                   size.cols, size.rows, size_.cols, size_.rows));
    }
    size_ = size;
    for (std::int64_t plane = first; plane < first + count; ++plane)
      planes_.push_back({hdu, plane});
  }
}

Image Frames::read(Index frame, const Box& box) const {
  Image pixels(box.rows, box.cols);
  planes_[frame].hdu.read_box(planes_[frame].index, box, pixels.data());
  return pixels;
}

}  // namespace skysharp::pipeline
