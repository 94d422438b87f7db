#pragma once

#include <optional>
#include <vector>

#include "skysharp/io/table.hpp"
#include "skysharp/io/wcs.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::survey {

/// All the objects of a field. Those that are not selected still count as neighbours.
struct Catalog {
  std::vector<std::int64_t> ids;
  std::vector<Eigen::Vector2d> pixels;  ///< (x, y); NaN at first if the file gives RA and Dec
  std::vector<Eigen::Vector2d> sky;     ///< (RA, Dec), if that is what the file gives
  std::vector<std::int64_t> selected;

  /// For `selected[row]`.
  [[nodiscard]] Entry entry(std::int64_t row, const std::optional<io::Wcs>& wcs) const;
};

Catalog read_catalog(const io::Table& table, const FieldSettings& settings);
Catalog read_catalog(const FieldSettings& settings);

/// The (x, y) of each row, from the named columns or else the usual ones.
std::vector<Eigen::Vector2d> read_pixel_positions(const io::Table& table,
                                                  const std::string& x_column = "",
                                                  const std::string& y_column = "");

inline bool lies_on(const Box& image, const Eigen::Vector2d& position) {
  return position.x() >= 0.5 + static_cast<double>(image.left) &&
         position.x() < 0.5 + static_cast<double>(image.right()) &&
         position.y() >= 0.5 + static_cast<double>(image.top) &&
         position.y() < 0.5 + static_cast<double>(image.bottom());
}

}  // namespace skysharp::survey
