#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "detection.hpp"
#include "extraction.hpp"
#include "fields.hpp"
#include "skysharp/core/error.hpp"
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

class ImageField final : public Field {
 public:
  explicit ImageField(const FieldSettings& settings)
      : settings_(settings),
        exposure_(settings),
        tiling_(exposure_.box()),
        psf_(std::make_shared<PsfModel>(open_psf_model(settings, exposure_.box()))) {
    if (settings.catalog.empty()) {
      if (!psf_->columns.empty() || !settings.select.empty()) {
        throw InputError(exposure_.name(),
                         "needs --catalog for the columns that --select or the PSF uses");
      }
      catalog_ = detect(exposure_, settings.detect_threshold);
    } else {
      load_catalog();
    }
    partition();
  }

  [[nodiscard]] std::vector<std::int64_t> unit_sizes() const override {
    std::vector<std::int64_t> sizes;
    for (const Unit& unit : units_) sizes.push_back(std::ssize(unit.rows));
    return sizes;
  }

  [[nodiscard]] std::vector<Entry> entries(std::size_t unit) const override {
    std::vector<Entry> entries;
    for (const std::int64_t row : units_[unit].rows)
      entries.push_back(catalog_.entry(row, exposure_.wcs()));
    return entries;
  }

  Cutter read(std::size_t index) override {
    const Unit& unit = units_[index];
    if (unit.tile == kNoTile)
      return [](const Entry&) { return Cutout{.flags = bit(Flag::off_image)}; };
    std::map<std::int64_t, std::vector<double>> variables;
    for (const std::int64_t row : unit.rows) {
      const std::int64_t object = catalog_.selected[row];
      std::vector<double>& values =
          variables[row] = {catalog_.pixels[object].x() + settings_.psf_offset_x,
                            catalog_.pixels[object].y() + settings_.psf_offset_y};
      for (const std::vector<double>& column : psf_columns_) values.push_back(column[object]);
    }
    const std::shared_ptr<const Tile> pixels = tile(unit.tile);
    return [pixels, psf = psf_, variables = std::move(variables), for_shear = settings_.for_shear,
            objects = objects_on(pixels->box)](const Entry& entry) {
      return extract(*pixels, entry, objects, psf->at(variables.at(entry.row)), for_shear);
    };
  }

  std::vector<std::string> check() override {
    const auto off_image = std::ranges::count_if(catalog_.selected, [&](std::int64_t object) {
      return !lies_on(exposure_.box(), catalog_.pixels[object]);
    });
    // One or two strays in a short list are bad objects, not the wrong catalogue.
    if (off_image > 2 && off_image * 2 > std::ssize(catalog_.selected)) {
      throw InputError(settings_.catalog,
                       fmt::format("{} of its {} objects are not on {}", off_image,
                                   catalog_.selected.size(), exposure_.name()));
    }
    if (settings_.weight.empty() || units_.empty() || units_.back().tile == kNoTile) return {};
    return check_weights(*tile(units_[units_[0].tile == kNoTile ? 1 : 0].tile));
  }

 private:
  struct Unit {
    Index tile;
    std::vector<std::int64_t> rows;
  };

  void load_catalog() {
    const std::unique_ptr<io::Table> table = io::open_table(io::Location::parse(settings_.catalog));
    catalog_ = read_catalog(*table, settings_);
    for (const std::string& name : psf_->columns)
      psf_columns_.push_back(table->numbers(table->require({name})));
    if (!catalog_.sky.empty() && !exposure_.wcs()) {
      throw InputError(table->name(),
                       "gives RA and Dec, and " + exposure_.name() + " has no WCS for them");
    }
    for (std::size_t i = 0; i < catalog_.sky.size(); ++i)
      catalog_.pixels[i] = exposure_.wcs()->to_pixel(catalog_.sky[i]);
    if (!settings_.clip_catalog) return;
    std::erase_if(catalog_.selected, [&](std::int64_t object) {
      return !lies_on(exposure_.box(), catalog_.pixels[object]);
    });
  }

  void partition() {
    std::map<Index, std::vector<std::int64_t>> rows_by_tile;
    for (std::int64_t row = 0; row < std::ssize(catalog_.selected); ++row) {
      const Eigen::Vector2d& at = catalog_.pixels[catalog_.selected[row]];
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
    std::ranges::copy_if(catalog_.pixels, std::back_inserter(by_y_),
                         [&](const Eigen::Vector2d& at) { return lies_on(exposure_.box(), at); });
    std::ranges::sort(by_y_, {},
                      [](const Eigen::Vector2d& at) { return std::pair(at.y(), at.x()); });
  }

  [[nodiscard]] std::vector<Eigen::Vector2d> objects_on(const Box& box) const {
    const auto from_row = [&](Index row) {
      return std::ranges::lower_bound(by_y_, static_cast<double>(row), {},
                                      [](const Eigen::Vector2d& at) { return at.y(); });
    };
    std::vector<Eigen::Vector2d> objects;
    std::copy_if(from_row(box.top), from_row(box.bottom() + 1), std::back_inserter(objects),
                 [&](const Eigen::Vector2d& at) { return lies_on(box, at); });
    return objects;
  }

  std::shared_ptr<const Tile> tile(Index number) {
    if (!last_tile_ || number != last_tile_number_) {
      last_tile_ = std::make_shared<Tile>(exposure_.read(tiling_.with_margin(number)));
      last_tile_number_ = number;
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
  std::vector<std::vector<double>> psf_columns_;
  Catalog catalog_;
  std::vector<Eigen::Vector2d> by_y_;
  std::vector<Unit> units_;
  std::shared_ptr<const Tile> last_tile_;
  Index last_tile_number_ = kNoTile;
};

}  // namespace

std::unique_ptr<Field> open_image_field(const FieldSettings& settings) {
  return std::make_unique<ImageField>(settings);
}

}  // namespace skysharp::survey
