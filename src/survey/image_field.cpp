#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "prepare/tile.hpp"
#include "skysharp/core/error.hpp"
#include "survey/catalog.hpp"
#include "survey/detector.hpp"
#include "survey/exposure.hpp"
#include "survey/fields.hpp"
#include "survey/psf_files.hpp"
#include "survey/tiling.hpp"

namespace skysharp::survey {
namespace {

/// A tile with more objects than this is split into several units.
constexpr std::size_t kLargestUnit = 256;
/// The tile of the objects that are not on the image.
constexpr Index kNoTile = -1;
/// A weight map may be off by the first factor without a word, and never by the second.
constexpr float kDoubtfulWeights = 1.3F;
constexpr float kWrongWeights = 3;

std::shared_ptr<const psf::Model> open_psf(const FieldSettings& settings, const Box& image) {
  auto model = std::make_shared<psf::Model>(open_psf_model(settings, image));
  model->offset = {settings.psf_offset_x, settings.psf_offset_y};
  return model;
}

Positions detect_all(const FieldSettings& settings) {
  const Detector detector(settings);
  Positions all;
  for (Index tile = 0; tile < detector.tiles(); ++tile) all.append_range(detector.detect(tile));
  return all;
}

class ImageField final : public Field {
 public:
  ImageField(const FieldSettings& settings, std::optional<Positions> detected)
      : settings_(settings),
        exposure_(settings),
        tiling_(exposure_.box()),
        psf_(open_psf(settings, exposure_.box())) {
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

  [[nodiscard]] std::vector<Source> sources(std::size_t unit) const override {
    std::vector<Source> sources;
    for (const std::int64_t row : units_[unit].rows) {
      const Object& object = objects_[row];
      sources.push_back(catalog_->source(row, object.input_row, object.pixel, exposure_.wcs()));
    }
    return sources;
  }

  [[nodiscard]] std::span<const CatalogColumn> copied_columns() const override {
    return catalog_->copied;
  }

  std::vector<Scene> read(std::size_t unit) override {
    const Index number = units_[unit].tile;
    if (number == kNoTile) return {{.sources = sources(unit), .flags = bit(Flag::off_image)}};
    return {{.observations = {tile(number)}, .sources = sources(unit), .neighbours = neighbours_}};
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
    std::ranges::iota(all, 0);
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
    return prepare::without_duplicates(objects, box);
  }

  std::shared_ptr<const Observation> tile(Index number) {
    if (!last_tile_ || number != last_tile_number_) {
      Observation read = exposure_.read(tiling_.with_margin(number));
      read.psf = psf_;
      last_tile_ = std::make_shared<Observation>(std::move(read));
      last_tile_number_ = number;
      neighbours_ = objects_on(last_tile_->box);
    }
    return last_tile_;
  }

  [[nodiscard]] std::vector<std::string> check_weights(const Observation& tile) const {
    const float ratio = prepare::noise_over_declared(tile);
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
  std::shared_ptr<const psf::Model> psf_;
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Object> objects_;  ///< those that are selected
  Positions by_y_;               ///< those on the image, selected or not
  std::vector<Unit> units_;
  std::shared_ptr<const Observation> last_tile_;
  Index last_tile_number_ = kNoTile;
  Positions neighbours_;  ///< on that tile
};

}  // namespace

std::unique_ptr<Field> open_image_field(const FieldSettings& settings,
                                        std::optional<Positions> detected) {
  return std::make_unique<ImageField>(settings, std::move(detected));
}

}  // namespace skysharp::survey
