#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "catalog.hpp"
#include "extraction.hpp"
#include "fields.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/survey/detection.hpp"
#include "skysharp/survey/psf_model.hpp"
#include "tiling.hpp"

namespace skysharp::survey {
namespace {

/// A tile with more objects than this is split into several units.
constexpr std::size_t kLargestUnit = 256;
/// The tile of the objects that are not on the image.
constexpr Index kNoTile = -1;
/// A weight map may be off by the first factor without a word, and never by the second.
constexpr float kDoubtfulWeights = 1.3F;
constexpr float kWrongWeights = 3;

/// Rows within a pixel of an earlier one are the same neighbour again, and each would cost time for
/// every object near it.
Positions without_duplicates(const Positions& positions, const Box& box) {
  Positions kept;
  std::multimap<Index, Eigen::Vector2d> by_pixel;
  const Index stride = box.cols + 2;
  for (const Eigen::Vector2d& at : positions) {
    const Index pixel = nearest_pixel(at.y()) * stride + nearest_pixel(at.x());
    const auto close = [&](const auto& other) { return (other.second - at).norm() <= 1; };
    if (std::ranges::none_of(std::array{pixel - stride, pixel, pixel + stride}, [&](Index centre) {
          return std::any_of(by_pixel.lower_bound(centre - 1), by_pixel.upper_bound(centre + 1),
                             close);
        })) {
      by_pixel.emplace(pixel, kept.emplace_back(at));
    }
  }
  return kept;
}

Positions detect_all(const FieldSettings& settings) {
  const Detector detector(settings);
  Positions all;
  for (Index tile = 0; tile < detector.tiles(); ++tile)
    std::ranges::copy(detector.detect(tile), std::back_inserter(all));
  return all;
}

class ImageField final : public Field {
 public:
  ImageField(const FieldSettings& settings, std::optional<Positions> detected)
      : settings_(settings),
        exposure_(settings),
        tiling_(exposure_.box()),
        psf_(std::make_shared<PsfModel>(open_psf_model(settings, exposure_.box()))) {
    if (!settings.needs_detection()) {
      catalog_ = open_catalog(settings, psf_->columns);
    } else if (psf_->columns.empty() && settings.select.empty()) {
      catalog_ = std::make_shared<Catalog>(
          Catalog::of_detections(detected ? std::move(*detected) : detect_all(settings)));
    } else {
      throw InputError(exposure_.name(),
                       "needs --catalog for the columns that --select or the PSF uses");
    }
    place_objects();
    divide();
  }

  [[nodiscard]] Partition partition() const override {
    Partition partition;
    for (const Unit& unit : units_) {
      partition.starts.push_back(partition.objects);
      partition.objects += std::ssize(unit.rows);
    }
    return partition;
  }

  [[nodiscard]] std::vector<Entry> entries(std::size_t unit) const override {
    std::vector<Entry> entries;
    for (const std::int64_t row : units_[unit].rows) {
      const Object& object = objects_[row];
      entries.push_back(catalog_->entry(row, object.input_row, object.pixel, exposure_.wcs()));
    }
    return entries;
  }

  [[nodiscard]] std::span<const CatalogColumn> copied_columns() const override {
    return catalog_->copied;
  }

  Cutter read(std::size_t index) override {
    const Unit& unit = units_[index];
    if (unit.tile == kNoTile)
      return [](const Entry&) { return Cutout{.flags = bit(Flag::off_image)}; };
    std::map<std::int64_t, std::vector<double>> variables;
    for (const std::int64_t row : unit.rows) {
      const auto& [input_row, pixel] = objects_[row];
      std::vector<double>& values =
          variables[row] = {pixel.x() + settings_.psf_offset_x, pixel.y() + settings_.psf_offset_y};
      for (const std::vector<double>& column : catalog_->psf_variables)
        values.push_back(column[input_row]);
    }
    const std::shared_ptr<const Tile> pixels = tile(unit.tile);
    return [pixels, psf = psf_, variables = std::move(variables), for_shear = settings_.for_shear,
            objects = neighbours_](const Entry& entry) {
      return extract(*pixels, entry, objects, psf->at(variables.at(entry.row)), for_shear);
    };
  }

  std::vector<std::string> check() override {
    if (settings_.weight.empty() || units_.empty() || units_.back().tile == kNoTile) return {};
    return check_weights(*tile(units_[units_[0].tile == kNoTile ? 1 : 0].tile));
  }

 private:
  struct Object {
    std::int64_t input_row;
    Eigen::Vector2d pixel;
  };
  struct Unit {
    Index tile;
    std::vector<std::int64_t> rows;
  };

  [[nodiscard]] std::vector<std::int64_t> candidate_rows() const {
    if (catalog_->on_sky && !exposure_.wcs()) {
      throw InputError(catalog_->name,
                       "gives RA and Dec, and " + exposure_.name() + " has no WCS for them");
    }
    if (catalog_->index) return catalog_->index->rows_near(exposure_.box(), *exposure_.wcs());
    std::vector<std::int64_t> all(catalog_->rows());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  void place_objects() {
    std::int64_t strays = 0;
    for (const std::int64_t row : candidate_rows()) {
      const Eigen::Vector2d pixel = catalog_->pixel(row, exposure_.wcs());
      const bool on_image = lies_on(exposure_.box(), pixel);
      if (on_image) by_y_.push_back(pixel);
      if (!catalog_->selected[row] || (!on_image && settings_.clip_catalog)) continue;
      objects_.push_back({row, pixel});
      strays += on_image ? 0 : 1;
    }
    // One or two strays in a short list are bad objects, not the wrong catalogue.
    if (strays > 2 && strays * 2 > std::ssize(objects_)) {
      throw InputError(settings_.catalog, fmt::format("{} of its {} objects are not on {}", strays,
                                                      objects_.size(), exposure_.name()));
    }
    std::ranges::sort(by_y_, {},
                      [](const Eigen::Vector2d& at) { return std::pair(at.y(), at.x()); });
  }

  void divide() {
    std::map<Index, std::vector<std::int64_t>> rows_by_tile;
    for (std::int64_t row = 0; row < std::ssize(objects_); ++row) {
      const Eigen::Vector2d& at = objects_[row].pixel;
      const bool on_image = lies_on(exposure_.box(), at);
      rows_by_tile[on_image ? tiling_.at(nearest_pixel(at.y()), nearest_pixel(at.x())) : kNoTile]
          .push_back(row);
    }
    for (const auto& [tile, rows] : rows_by_tile) {
      const std::size_t parts = divide_up(std::ssize(rows), kLargestUnit);
      for (std::size_t part = 0; part < parts; ++part) {
        units_.push_back({tile,
                          {rows.data() + part * rows.size() / parts,
                           rows.data() + (part + 1) * rows.size() / parts}});
      }
    }
  }

  [[nodiscard]] std::vector<Eigen::Vector2d> objects_on(const Box& box) const {
    const auto from_row = [&](Index row) {
      return std::ranges::lower_bound(by_y_, static_cast<double>(row), {},
                                      [](const Eigen::Vector2d& at) { return at.y(); });
    };
    Positions objects;
    std::copy_if(from_row(box.top), from_row(box.bottom() + 1), std::back_inserter(objects),
                 [&](const Eigen::Vector2d& at) { return lies_on(box, at); });
    return without_duplicates(objects, box);
  }

  std::shared_ptr<const Tile> tile(Index number) {
    if (!last_tile_ || number != last_tile_number_) {
      last_tile_ = std::make_shared<Tile>(exposure_.read(tiling_.with_margin(number)));
      last_tile_number_ = number;
      neighbours_ = objects_on(last_tile_->box);
    }
    return last_tile_;
  }

  [[nodiscard]] std::vector<std::string> check_weights(const Tile& tile) const {
    if (!std::isfinite(tile.declared_sigma) || !std::isfinite(tile.noise.sky)) return {};
    // A coadd's map may describe either a single pixel or sums of many.
    const Noise& noise = tile.noise.noise;
    const float ratio = std::clamp(tile.declared_sigma, noise.sigma,
                                   std::max(noise.sigma, noise.large_scale_sigma())) /
                        tile.declared_sigma;
    const float factor = std::max(ratio, 1 / ratio);
    if (!(factor > kDoubtfulWeights)) return {};
    const std::string finding =
        fmt::format("the noise measured in {} is {:.3g} times what this gives as {}",
                    exposure_.name(), ratio, settings_.weight_type);
    if (factor > kWrongWeights) {
      throw InputError(settings_.weight, finding + "; correct --weight-type, or make it relative");
    }
    return {fmt::format("{}: {}; the measured level is used", settings_.weight.string(), finding)};
  }

  FieldSettings settings_;
  Exposure exposure_;
  Tiling tiling_;
  std::shared_ptr<const PsfModel> psf_;
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Object> objects_;  ///< those that are selected
  Positions by_y_;               ///< those on the image, selected or not
  std::vector<Unit> units_;
  std::shared_ptr<const Tile> last_tile_;
  Index last_tile_number_ = kNoTile;
  Positions neighbours_;  ///< on that tile
};

}  // namespace

std::unique_ptr<Field> open_image_field(const FieldSettings& settings,
                                        std::optional<Positions> detected) {
  return std::make_unique<ImageField>(settings, std::move(detected));
}

}  // namespace skysharp::survey
