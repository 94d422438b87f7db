#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sky/observation.hpp"
#include "skysharp/core/flags.hpp"

namespace skysharp {

/// FITS's (x, y), in which the first pixel's centre is (1, 1).
using Positions = std::vector<Eigen::Vector2d>;

/// The zero-based pixel nearest to a FITS coordinate, which must be finite.
inline Index nearest_pixel(double coordinate) {
  return static_cast<Index>(std::floor(coordinate - 0.5));
}

/// A box of that size whose central pixel is the one nearest to (x, y).
inline Box box_at(double x, double y, const Box& size) {
  return Box::around(nearest_pixel(y), nearest_pixel(x), size.rows, size.cols);
}

inline bool lies_on(const Box& image, const Eigen::Vector2d& position) {
  return position.x() >= 0.5 + static_cast<double>(image.left) &&
         position.x() < 0.5 + static_cast<double>(image.right()) &&
         position.y() >= 0.5 + static_cast<double>(image.top) &&
         position.y() < 0.5 + static_cast<double>(image.bottom());
}

/// An object's identity and place.
struct Source {
  std::int64_t row = 0;        ///< among the field's objects, in input order
  std::int64_t input_row = 0;  ///< the same, counting the rows that were not selected
  std::int64_t id = 0;
  double x = kMissing;
  double y = kMissing;
  double ra = kMissing;
  double dec = kMissing;
  std::vector<double> attributes{};  ///< for the PSF

  [[nodiscard]] Eigen::Vector2d pixel() const { return {x, y}; }
  /// The object at the central pixel of the stamp in this row of a cube.
  static Source in_stamp(std::int64_t row, const Box& stamp) {
    const Box centre = stamp.resized(1, 1);
    return {row, row, row, static_cast<double>(centre.right()),
            static_cast<double>(centre.bottom())};
  }
};

/// The observations of one piece of sky, and the sources to restore in it.
struct Scene {
  enum class Kind : std::uint8_t {
    /// A part of a field, with a margin, that has been through `prepare_tile`. Each source is
    /// separated from its neighbours.
    tile,
    /// The same for one source in pixels as they were read, which are too few to model a sky on.
    cut_out,
    /// Such pixels again, of which all the light is restored together.
    ready_cut,
  };

  Kind kind = Kind::tile;
  /// As yet there is one, unless `flags` say why there is none.
  std::vector<std::shared_ptr<const Observation>> observations{};
  std::vector<Source> sources{};
  /// All that is known to lie on a tile, to be restored or not, in ascending order of y.
  Positions neighbours{};
  bool estimate_sky = true;  ///< in pixels as they were read
  Flags flags = 0;
};

}  // namespace skysharp
