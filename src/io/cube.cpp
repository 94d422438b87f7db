#include "skysharp/io/cube.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/io/fits.hpp"

namespace skysharp::io {
namespace {

Cube open_fits(const Location& location) {
  if (!is_fits(location.file)) throw InputError(location.file, "is neither a FITS nor an npy file");
  const FitsHdu hdu(location, FitsHdu::Kind::image);
  std::vector axes = hdu.axes();
  while (axes.size() > 3 && axes.back() == 1) axes.pop_back();
  if (axes.size() < 2 || axes.size() > 3) {
    throw InputError(hdu.name(), fmt::format("has {} axes, not 2 or 3", axes.size()));
  }
  const auto read = [hdu, rows = axes[1], cols = axes[0]](std::int64_t plane) {
    Image image(rows, cols);
    hdu.read_pixels(plane * image.size(), image.size(), image.data());
    return image;
  };
  return {hdu.name(), axes.size() == 3 ? axes[2] : 1, axes[1], axes[0], read};
}

}  // namespace

Cube open_cube(const Location& location) {
  Cube cube =
      read_start(location.file, 6) == "\x93NUMPY" ? open_npy(location.file) : open_fits(location);
  if (cube.rows < 1 || cube.cols < 1 || cube.planes < 1)
    throw InputError(cube.name, "has no pixels");
  if (std::max(cube.rows, cube.cols) > kLargestStamp) {
    throw InputError(cube.name,
                     fmt::format("is {} x {} pixels, and the limit for a stamp or a PSF is {}",
                                 cube.cols, cube.rows, kLargestStamp));
  }
  if (!location.plane) return cube;
  if (*location.plane >= cube.planes) {
    throw InputError(location.text(), fmt::format("has only {} planes", cube.planes));
  }
  return {location.text(), 1, cube.rows, cube.cols,
          [read = cube.read, plane = *location.plane](std::int64_t) { return read(plane); }};
}

}  // namespace skysharp::io
