#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/wcs.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::survey {

/// Finds the rows of a large catalogue that may lie on one image: a k-d tree of unit vectors.
class SkyIndex {
 public:
  /// Of (RA, Dec) in degrees.
  explicit SkyIndex(std::span<const Eigen::Vector2d> positions);

  /// In ascending order: all the rows on the image, and some around it.
  [[nodiscard]] std::vector<std::int64_t> rows_near(const Box& image, const io::Wcs& wcs) const;

 private:
  struct Node {
    Eigen::Vector3d direction;
    std::int64_t row;
  };

  static void arrange(std::span<Node> nodes, int axis);
  static void search(std::span<const Node> nodes, int axis, const Eigen::Vector3d& centre,
                     double chord, std::vector<std::int64_t>& rows);

  std::vector<Node> nodes_;  ///< the middle of each range divides it along the next axis
};

}  // namespace skysharp::survey
