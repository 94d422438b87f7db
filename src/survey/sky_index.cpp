#include "survey/sky_index.hpp"

#include <algorithm>
#include <numbers>

namespace skysharp::survey {
namespace {

Eigen::Vector3d direction_of(const Eigen::Vector2d& degrees) {
  const Eigen::Vector2d angles = degrees * (std::numbers::pi / 180);
  return {std::cos(angles[0]) * std::cos(angles[1]), std::sin(angles[0]) * std::cos(angles[1]),
          std::sin(angles[1])};
}

}  // namespace

SkyIndex::SkyIndex(std::span<const Eigen::Vector2d> positions) {
  for (std::int64_t row = 0; row < std::ssize(positions); ++row) {
    if (positions[row].allFinite()) nodes_.push_back({direction_of(positions[row]), row});
  }
  arrange(nodes_, 0);
}

void SkyIndex::arrange(std::span<Node> nodes, int axis) {
  if (nodes.size() < 2) return;
  const std::size_t middle = nodes.size() / 2;
  std::ranges::nth_element(nodes, nodes.begin() + middle, {},
                           [axis](const Node& node) { return node.direction[axis]; });
  arrange(nodes.first(middle), (axis + 1) % 3);
  arrange(nodes.subspan(middle + 1), (axis + 1) % 3);
}

void SkyIndex::search(std::span<const Node> nodes, int axis, const Eigen::Vector3d& centre,
                      double chord, std::vector<std::int64_t>& rows) {
  if (nodes.empty()) return;
  const std::size_t middle = nodes.size() / 2;
  const Eigen::Vector3d offset = nodes[middle].direction - centre;
  if (offset.norm() <= chord) rows.push_back(nodes[middle].row);
  if (offset[axis] >= -chord) search(nodes.first(middle), (axis + 1) % 3, centre, chord, rows);
  if (offset[axis] <= chord) search(nodes.subspan(middle + 1), (axis + 1) % 3, centre, chord, rows);
}

std::vector<std::int64_t> SkyIndex::rows_near(const Box& image, const io::Wcs& wcs) const {
  constexpr int kSteps = 4;
  constexpr double kLeeway = 1.1;  // For distortion between the points that are tried.
  constexpr double kWholeSky = 2.1;
  const auto direction_at = [&](int across, int down) {
    return direction_of(wcs.to_sky({0.5 + static_cast<double>(image.cols * across) / kSteps,
                                    0.5 + static_cast<double>(image.rows * down) / kSteps}));
  };
  const Eigen::Vector3d centre = direction_at(kSteps / 2, kSteps / 2);
  double chord = 0;
  for (int down = 0; down <= kSteps; ++down) {
    for (int across = 0; across <= kSteps; ++across) {
      // A map of much of the sky may have corners that are nowhere.
      const double reach = kLeeway * (direction_at(across, down) - centre).norm();
      chord = std::max(chord, reach < 1 ? reach : kWholeSky);
    }
  }
  std::vector<std::int64_t> rows;
  search(nodes_, 0, centre.allFinite() ? centre : Eigen::Vector3d::UnitX(), chord, rows);
  std::ranges::sort(rows);
  return rows;
}

}  // namespace skysharp::survey
