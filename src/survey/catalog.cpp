#include "survey/catalog.hpp"

#include <cmath>
#include <list>
#include <numeric>

#include <fmt/format.h>

#include "core/stop.hpp"
#include "io/checksum.hpp"
#include "skysharp/core/error.hpp"
#include "survey/selection.hpp"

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

std::vector<Eigen::Vector2d> read_pairs(const io::TableReader& table, const Names& first,
                                        const Names& second) {
  const std::vector a = table.numbers(table.require(first));
  const std::vector b = table.numbers(table.require(second));
  std::vector<Eigen::Vector2d> pairs(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) pairs[i] = {a[i], b[i]};
  return pairs;
}

std::vector<std::int64_t> read_ids(const io::TableReader& table, const std::string& name) {
  std::vector<std::int64_t> ids(table.rows());
  std::optional<io::TableReader::Column> column;
  if (name != "none") column = name.empty() ? table.find(kIdNames) : table.require({name});
  if (!column) {
    std::ranges::iota(ids, 0);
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

Catalog read_catalog(const FieldSettings& settings, const Names& psf_variables) {
  const std::unique_ptr<io::TableReader> file =
      io::open_table(io::Location::parse(settings.catalog));
  const io::TableReader& table = *file;
  Catalog catalog;
  catalog.name = table.name();
  const bool pixels_named = !settings.x_column.empty() || !settings.y_column.empty();
  const bool sky_named = !settings.ra_column.empty() || !settings.dec_column.empty();
  catalog.on_sky = sky_named || (!pixels_named && !table.find(kXNames) && table.find(kRaNames));
  catalog.positions = catalog.on_sky
                          ? read_pairs(table, named_or(settings.ra_column, kRaNames),
                                       named_or(settings.dec_column, kDecNames))
                          : read_pixel_positions(table, settings.x_column, settings.y_column);
  catalog.ids = read_ids(table, settings.id_column);
  catalog.selected.resize(table.rows());
  for (const std::int64_t row : select_rows(table, settings.select)) catalog.selected[row] = true;
  for (const std::string& name : psf_variables)
    catalog.psf_variables.push_back(table.numbers(table.require({name})));
  for (const std::string& name : settings.copy_columns) {
    stop_if_overdue();
    const io::TableReader::Column column = table.require({name});
    auto whole = table.integers(column);
    catalog.copied.push_back(whole ? CatalogColumn(std::move(*whole)) : table.numbers(column));
  }
  if (catalog.on_sky && settings.clip_catalog) catalog.index.emplace(catalog.positions);
  return catalog;
}

}  // namespace

Catalog Catalog::of_detections(Positions positions) {
  Catalog catalog;
  catalog.ids.resize(positions.size());
  std::ranges::iota(catalog.ids, 1);
  catalog.selected.resize(positions.size(), true);
  catalog.positions = std::move(positions);
  return catalog;
}

Eigen::Vector2d Catalog::pixel(std::int64_t input_row, const std::optional<io::Wcs>& wcs) const {
  if (!on_sky) return positions[input_row];
  return wcs ? wcs->to_pixel(positions[input_row]) : Eigen::Vector2d::Constant(kMissing);
}

Source Catalog::source(std::int64_t row, std::int64_t input_row, const Eigen::Vector2d& pixel,
                       const std::optional<io::Wcs>& wcs) const {
  Source source{
      .row = row, .input_row = input_row, .id = ids[input_row], .x = pixel.x(), .y = pixel.y()};
  for (const std::vector<double>& column : psf_variables)
    source.attributes.push_back(column[input_row]);
  if (wcs || on_sky) {
    const Eigen::Vector2d position = on_sky ? positions[input_row] : wcs->to_sky(pixel);
    source.ra = position[0];
    source.dec = position[1];
  }
  return source;
}

std::vector<Eigen::Vector2d> read_pixel_positions(const io::TableReader& table,
                                                  const std::string& x_column,
                                                  const std::string& y_column) {
  return read_pairs(table, named_or(x_column, kXNames), named_or(y_column, kYNames));
}

std::shared_ptr<const Catalog> open_catalog(const FieldSettings& settings,
                                            const Names& psf_variables) {
  const auto key =
      std::tuple(settings.catalog, io::signature(io::Location::parse(settings.catalog).file),
                 Names{settings.id_column, settings.x_column, settings.y_column, settings.ra_column,
                       settings.dec_column, settings.select},
                 settings.clip_catalog, settings.copy_columns, psf_variables);
  // More than one, since fields may take turns among a few, such as one for each band.
  constexpr std::size_t kMostKept = 8;
  constexpr std::int64_t kMostKeptRows = 20'000'000;
  static std::list<std::pair<decltype(key), std::shared_ptr<const Catalog>>> recent;
  const auto known = std::ranges::find_if(recent, [&](auto& kept) { return kept.first == key; });
  if (known != recent.end()) {
    recent.splice(recent.begin(), recent, known);
  } else {
    const auto kept_rows = [&] {
      return std::transform_reduce(recent.begin(), recent.end(), std::int64_t{0}, std::plus(),
                                   [](const auto& kept) { return kept.second->rows(); });
    };
    while (recent.size() >= kMostKept || kept_rows() > kMostKeptRows) recent.pop_back();
    recent.emplace_front(key, std::make_shared<Catalog>(read_catalog(settings, psf_variables)));
  }
  return recent.front().second;
}

}  // namespace skysharp::survey
