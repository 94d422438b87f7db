// MEDS files. Only each object's first cutout, the coadd's, is used.

#include <cmath>
#include <map>

#include "catalog.hpp"
#include "cutout.hpp"
#include "extraction.hpp"
#include "fields.hpp"
#include "rescaling.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/survey/psf_model.hpp"

namespace skysharp::survey {
namespace {

using Integers = std::vector<std::int64_t>;

class Meds final : public SequentialField {
 public:
  explicit Meds(const FieldSettings& settings)
      : file_(settings.meds),
        estimate_sky_(settings.sky == "estimate"),
        for_shear_(settings.for_shear),
        objects_(io::open_table({file_, "object_data"})),
        images_({file_, "image_cutouts"}, io::FitsHdu::Kind::image),
        weights_(optional_hdu("weight_cutouts")),
        segments_(optional_hdu("seg_cutouts")),
        masks_(optional_hdu("bmask_cutouts")),
        noise_(settings.for_shear ? optional_hdu("noise_cutouts") : std::nullopt),
        ids_(integers({"id", "number"})),
        counts_(integers({"ncutout"})),
        sides_(integers({"box_size"})),
        starts_(integers({"start_row"})) {
    for (const char* name : {"cutout_row", "cutout_col"})
      numbers_[name] = objects_->numbers(objects_->require({name}));
    for (const char* name : {"ra", "dec", "orig_start_row", "orig_start_col", "dudrow", "dudcol",
                             "dvdrow", "dvdcol"}) {
      if (const auto column = objects_->find({name})) numbers_[name] = objects_->numbers(*column);
    }
    if (!settings.psf.empty()) {
      psf_model_ = open_psf_model(settings, {});
      if (!psf_model_->columns.empty())
        throw InputError(settings.psf, "depends on catalogue columns, which MEDS lacks");
      return;
    }
    psfs_ = optional_hdu("psf");
    if (!psfs_) throw InputError(file_, "has no psf extension, so it needs --psf");
    psf_starts_ = integers({"psf_start_row"});
    psf_rows_ = integers({"psf_row_size", "psf_box_size"});
    psf_cols_ = integers({"psf_col_size", "psf_box_size"});
  }

  Cutter read(std::size_t unit) override {
    std::map<std::int64_t, std::tuple<Tile, Image, Image>> cutouts;
    for (const Entry& entry : entries(unit)) {
      const Index side = sides_[entry.row];
      if (counts_[entry.row] < 1 || !holds(images_, starts_[entry.row], side, side)) continue;
      cutouts[entry.row] = {read_tile(entry.row), read_psf(entry), read_noise(entry.row)};
    }
    return [cutouts = std::move(cutouts), estimate_sky = estimate_sky_,
            for_shear = for_shear_](const Entry& entry) {
      const auto found = cutouts.find(entry.row);
      if (found == cutouts.end()) return Cutout{.flags = bit(Flag::no_data)};
      auto [tile, psf, noise] = found->second;
      if (!lies_on(tile.box, {entry.x, entry.y})) return Cutout{.flags = bit(Flag::off_image)};
      tile.unit = rescale(tile.pixels);
      tile.noise = estimate_noise(tile.pixels);
      const float pedestal = estimate_sky ? subtract_pedestal(tile.pixels, tile.noise) : 0;
      Cutout cutout = extract(tile, entry, {}, std::move(psf), for_shear);
      cutout.sky = pedestal * tile.unit;
      if (noise.size() > 0) {
        cutout.second_noise = {tile.box.within({cutout.top, cutout.left}),
                               noise * static_cast<float>(1 / tile.unit)};
      }
      return cutout;
    };
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return objects_->rows(); }

  [[nodiscard]] Entry entry(std::int64_t row) const override {
    const Box cutout = box(row);
    Entry entry{.row = row,
                .input_row = row,
                .id = ids_[row],
                .x = static_cast<double>(cutout.left + 1) + number("cutout_col", row),
                .y = static_cast<double>(cutout.top + 1) + number("cutout_row", row),
                .ra = number("ra", row),
                .dec = number("dec", row)};
    entry.jacobian << number("dudcol", row), number("dudrow", row), number("dvdcol", row),
        number("dvdrow", row);
    return entry;
  }

  [[nodiscard]] std::optional<io::FitsHdu> optional_hdu(const std::string& name) const {
    if (io::FitsHdu::list({file_, name}, io::FitsHdu::Kind::image).empty()) return std::nullopt;
    return io::FitsHdu({file_, name}, io::FitsHdu::Kind::image);
  }

  [[nodiscard]] Integers integers(const std::vector<std::string>& names) const {
    auto values = objects_->integers(objects_->require(names));
    if (!values) throw InputError(objects_->name(), names.front() + " does not hold whole numbers");
    return std::move(*values);
  }

  [[nodiscard]] double number(const std::string& name, std::int64_t row) const {
    const auto column = numbers_.find(name);
    return column == numbers_.end() ? kMissing : column->second[row];
  }

  /// In the coadd's pixels.
  [[nodiscard]] Box box(std::int64_t row) const {
    const auto start = [&](const char* name) {
      return std::abs(number(name, row)) < kLargestImage ? static_cast<Index>(number(name, row))
                                                         : 0;
    };
    return {start("orig_start_row"), start("orig_start_col"), sides_[row], sides_[row]};
  }

  static bool holds(const io::FitsHdu& hdu, std::int64_t start, Index rows, Index cols) {
    return std::min(rows, cols) >= 1 && std::max(rows, cols) <= kLargestStamp && start >= 0 &&
           start <= hdu.axes().front() - rows * cols;
  }

  template <class Value>
  [[nodiscard]] auto read_flat(const io::FitsHdu& hdu, std::int64_t start, Index rows,
                               Index cols) const {
    if (!holds(hdu, start, rows, cols))
      throw InputError(hdu.name(), "is shorter than image_cutouts");
    Pixels<Value> pixels(rows, cols);
    hdu.read_pixels(start, pixels.size(), pixels.data());
    return pixels;
  }

  [[nodiscard]] Tile read_tile(std::int64_t row) const {
    const Index side = sides_[row];
    Tile tile{box(row), read_flat<float>(images_, starts_[row], side, side)};
    if (weights_)
      tile.pixels =
          (read_flat<float>(*weights_, starts_[row], side, side) > 0).select(tile.pixels, kMissing);
    if (masks_)
      tile.pixels = (read_flat<std::int64_t>(*masks_, starts_[row], side, side) == 0)
                        .select(tile.pixels, kMissing);
    if (segments_)
      tile.segmentation =
          read_flat<std::int64_t>(*segments_, starts_[row], side, side).cast<std::int32_t>();
    return tile;
  }

  [[nodiscard]] Image read_noise(std::int64_t row) const {
    return noise_ ? read_flat<float>(*noise_, starts_[row], sides_[row], sides_[row]) : Image();
  }

  [[nodiscard]] Image read_psf(const Entry& entry) const {
    if (psf_model_) return psf_model_->at(std::array{entry.x, entry.y});
    if (!holds(*psfs_, psf_starts_[entry.row], psf_rows_[entry.row], psf_cols_[entry.row]))
      return Image::Zero(1, 1);
    return read_flat<float>(*psfs_, psf_starts_[entry.row], psf_rows_[entry.row],
                            psf_cols_[entry.row]);
  }

  Path file_;
  bool estimate_sky_;
  bool for_shear_;
  std::unique_ptr<io::Table> objects_;
  io::FitsHdu images_;
  std::optional<io::FitsHdu> weights_;
  std::optional<io::FitsHdu> segments_;
  std::optional<io::FitsHdu> masks_;
  std::optional<io::FitsHdu> noise_;
  std::optional<io::FitsHdu> psfs_;
  std::optional<PsfModel> psf_model_;
  Integers ids_;
  Integers counts_;
  Integers sides_;
  Integers starts_;
  Integers psf_starts_;
  Integers psf_rows_;
  Integers psf_cols_;
  std::map<std::string, std::vector<double>> numbers_;
};

}  // namespace

std::unique_ptr<Field> open_meds(const FieldSettings& settings) {
  return std::make_unique<Meds>(settings);
}

}  // namespace skysharp::survey
