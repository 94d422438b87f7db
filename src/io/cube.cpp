#include "skysharp/io/cube.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/io/files.hpp"

namespace skysharp::io {
namespace {

Cube within_limits(Cube cube) {
  if (std::max(cube.rows, cube.cols) <= kLargestStamp) return cube;
  throw InputError(cube.name,
                   fmt::format("is {} x {} pixels, and the limit for a stamp or a PSF is {}",
                               cube.cols, cube.rows, kLargestStamp));
}

Cube open_planes_of_npy(const Location& location) {
  Cube cube = open_npy(location.file);
  if (cube.rows < 1 || cube.cols < 1 || cube.planes < 1)
    throw InputError(cube.name, "has no pixels");
  if (!location.plane) return cube;
  if (*location.plane >= cube.planes)
    throw InputError(location.text(), fmt::format("has only {} planes", cube.planes));
  return {location.text(), 1, cube.rows, cube.cols,
          [read = cube.read, plane = *location.plane](std::int64_t) { return read(plane); }};
}

}  // namespace

Cube cube_in(const FitsHdu& hdu) {
  const FitsHdu::Planes planes = hdu.planes();
  const auto read = [hdu, planes](std::int64_t plane) {
    Image image(planes.size.rows, planes.size.cols);
    hdu.read_pixels((planes.first + plane) * image.size(), image.size(), image.data());
    return image;
  };
  return within_limits({hdu.name(), planes.count, planes.size.rows, planes.size.cols, read});
}

Cube open_cube(const Location& location) {
  if (read_start(location.file, 6) == "\x93NUMPY")
    return within_limits(open_planes_of_npy(location));
  if (!is_fits(location.file)) throw InputError(location.file, "is neither a FITS nor an npy file");
  return cube_in({location, FitsHdu::Kind::image});
}

}  // namespace skysharp::io
