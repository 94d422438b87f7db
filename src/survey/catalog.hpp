#pragma once

#include <optional>
#include <vector>

#include "io/table_reader.hpp"
#include "io/wcs.hpp"
#include "survey/field.hpp"
#include "survey/sky_index.hpp"

namespace skysharp::survey {

/// What a run needs of a catalogue. Rows that are not selected still count as neighbours.
struct Catalog {
  std::string name;
  std::vector<std::int64_t> ids;
  bool on_sky = false;
  Positions positions;  ///< (RA, Dec) if `on_sky`, and otherwise (x, y)
  std::vector<bool> selected;
  std::vector<std::vector<double>> psf_variables;
  std::vector<CatalogColumn> copied;
  std::optional<SkyIndex> index;  ///< for one that is to be clipped to many fields

  /// Numbers the objects from 1, and selects them all.
  static Catalog of_detections(Positions positions);

  [[nodiscard]] std::int64_t rows() const { return std::ssize(ids); }
  /// NaN if it needs a WCS and has none.
  [[nodiscard]] Eigen::Vector2d pixel(std::int64_t input_row,
                                      const std::optional<io::Wcs>& wcs) const;
  [[nodiscard]] Source source(std::int64_t row, std::int64_t input_row,
                              const Eigen::Vector2d& pixel,
                              const std::optional<io::Wcs>& wcs) const;
};

/// Fields that share a catalogue get the same one, without its being read again. Not for use by
/// threads.
std::shared_ptr<const Catalog> open_catalog(const FieldSettings& settings,
                                            const std::vector<std::string>& psf_variables = {});

/// The (x, y) of each row, from the named columns or else the usual ones.
std::vector<Eigen::Vector2d> read_pixel_positions(const io::TableReader& table,
                                                  const std::string& x_column = "",
                                                  const std::string& y_column = "");

}  // namespace skysharp::survey
