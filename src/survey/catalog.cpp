#include "catalog.hpp"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "skysharp/core/error.hpp"
#include "skysharp/survey/selection.hpp"

namespace skysharp::survey {
namespace {

using Names = std::vector<std::string>;

const Names kIdNames{"NUMBER", "ID", "OBJECT_ID", "OBJID", "SOURCE_ID", "COADD_OBJECT_ID"};
const Names kXNames{"X_IMAGE", "XWIN_IMAGE", "X"};
const Names kYNames{"Y_IMAGE", "YWIN_IMAGE", "Y"};
const Names kRaNames{"ALPHA_J2000", "ALPHAWIN_J2000",  "RA",
                     "RAJ2000",     "RIGHT_ASCENSION", "X_WORLD"};
const Names kDecNames{"DELTA_J2000", "DELTAWIN_J2000", "DEC", "DEJ2000", "DECLINATION", "Y_WORLD"};

Names named_or(const std::string& name, const Names& usual) {
  return name.empty() ? usual : Names{name};
}

std::vector<Eigen::Vector2d> read_pairs(const io::Table& table, const Names& first,
                                        const Names& second) {
  const std::vector a = table.numbers(table.require(first));
  const std::vector b = table.numbers(table.require(second));
  std::vector<Eigen::Vector2d> pairs(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) pairs[i] = {a[i], b[i]};
  return pairs;
}

std::vector<std::int64_t> read_ids(const io::Table& table, const std::string& name) {
  std::vector<std::int64_t> ids(table.rows());
  std::optional<io::Table::Column> column;
  if (name != "none") column = name.empty() ? table.find(kIdNames) : table.require({name});
  if (!column) {
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
  }
  if (auto exact = table.integers(*column)) return std::move(*exact);
  try {
    // Such as 17.0. From 2^53 up, digits may have been lost already.
    for (std::size_t row = 0; const double value : table.numbers(*column)) {
      if (value != std::floor(value) || std::abs(value) >= 0x1p53) {
        throw InputError(table.name(), fmt::format("row {}: the ID {} is not an exact whole number",
                                                   row + 1, value));
      }
      ids[row++] = static_cast<std::int64_t>(value);
    }
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + "; give --id-column another column, or none");
  }
  return ids;
}

}  // namespace

Entry Catalog::entry(std::int64_t row, const std::optional<io::Wcs>& wcs) const {
  const std::int64_t object = selected[row];
  const Eigen::Vector2d& pixel = pixels[object];
  Entry entry{.row = row, .input_row = object, .id = ids[object], .x = pixel.x(), .y = pixel.y()};
  if (wcs) entry.jacobian = wcs->jacobian(pixel);
  if (wcs || !sky.empty()) {
    const Eigen::Vector2d position = sky.empty() ? wcs->to_sky(pixel) : sky[object];
    entry.ra = position[0];
    entry.dec = position[1];
  }
  return entry;
}

std::vector<Eigen::Vector2d> read_pixel_positions(const io::Table& table,
                                                  const std::string& x_column,
                                                  const std::string& y_column) {
  return read_pairs(table, named_or(x_column, kXNames), named_or(y_column, kYNames));
}

Catalog read_catalog(const io::Table& table, const FieldSettings& settings) {
  Catalog catalog;
  const bool pixels_named = !settings.x_column.empty() || !settings.y_column.empty();
  const bool sky_named = !settings.ra_column.empty() || !settings.dec_column.empty();
  if (sky_named || (!pixels_named && !table.find(kXNames) && table.find(kRaNames))) {
    catalog.sky = read_pairs(table, named_or(settings.ra_column, kRaNames),
                             named_or(settings.dec_column, kDecNames));
    catalog.pixels.assign(catalog.sky.size(), {kMissing, kMissing});
  } else {
    catalog.pixels = read_pixel_positions(table, settings.x_column, settings.y_column);
  }
  catalog.ids = read_ids(table, settings.id_column);
  catalog.selected = select_rows(table, settings.select);
  return catalog;
}

Catalog read_catalog(const FieldSettings& settings) {
  return read_catalog(*io::open_table(io::Location::parse(settings.catalog)), settings);
}

}  // namespace skysharp::survey
