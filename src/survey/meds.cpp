// MEDS files. Only each object's first cutout, the coadd's, is used.

#include <cmath>
#include <map>

#include "core/limits.hpp"
#include "io/fits.hpp"
#include "io/table_reader.hpp"
#include "prepare/tile.hpp"
#include "skysharp/core/error.hpp"
#include "survey/fields.hpp"
#include "survey/psf_files.hpp"

namespace skysharp::survey {
namespace {

using Integers = std::vector<std::int64_t>;

class Meds final : public SequentialField {
 public:
  explicit Meds(const FieldSettings& settings)
      : file_(settings.meds),
        gain_(settings.gain),
        estimate_sky_(settings.sky == "estimate"),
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
      psf_model_ = std::make_shared<psf::Model>(open_psf_model(settings, {}));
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

  std::vector<Scene> read(std::size_t unit) override {
    std::vector<Scene> scenes;
    for (const Source& source : sources(unit)) {
      Scene& scene = scenes.emplace_back(
          Scene{.kind = Scene::Kind::cut_out, .sources = {source}, .estimate_sky = estimate_sky_});
      const Index side = sides_[source.row];
      if (counts_[source.row] < 1 || !holds(images_, starts_[source.row], side, side)) {
        scene.flags = bit(Flag::no_data);
      } else {
        scene.observations = {std::make_shared<Observation>(read_observation(source))};
      }
    }
    return scenes;
  }

 private:
  [[nodiscard]] std::int64_t size() const override { return objects_->rows(); }

  [[nodiscard]] Source source(std::int64_t row) const override {
    const Box cutout = box(row);
    return {.row = row,
            .input_row = row,
            .id = ids_[row],
            .x = static_cast<double>(cutout.left + 1) + number("cutout_col", row),
            .y = static_cast<double>(cutout.top + 1) + number("cutout_row", row),
            .ra = number("ra", row),
            .dec = number("dec", row)};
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

  [[nodiscard]] Observation read_observation(const Source& source) const {
    const std::int64_t row = source.row;
    const Index side = sides_[row];
    Observation tile{box(row), read_flat<float>(images_, starts_[row], side, side)};
    tile.gain = gain_;
    if (weights_)
      prepare::apply_weights(tile, read_flat<float>(*weights_, starts_[row], side, side),
                             "relative");
    if (masks_)
      tile.pixels = (read_flat<std::int64_t>(*masks_, starts_[row], side, side) == 0)
                        .select(tile.pixels, kMissing);
    if (segments_)
      tile.segmentation =
          read_flat<std::int64_t>(*segments_, starts_[row], side, side).cast<std::int32_t>();
    if (noise_) tile.second_noise = read_flat<float>(*noise_, starts_[row], side, side);
    tile.psf = psf_model_ ? psf_model_ : read_psf(row);
    tile.mapping = std::make_shared<LocalMapping>(
        LocalMapping::Tangent{source.pixel(),
                              {source.ra, source.dec},
                              Eigen::Matrix2d{{number("dudcol", row), number("dudrow", row)},
                                              {number("dvdcol", row), number("dvdrow", row)}}});
    return tile;
  }

  [[nodiscard]] std::shared_ptr<const Psf> read_psf(std::int64_t row) const {
    const bool present = holds(*psfs_, psf_starts_[row], psf_rows_[row], psf_cols_[row]);
    return std::make_shared<psf::Constant>(
        present ? read_flat<float>(*psfs_, psf_starts_[row], psf_rows_[row], psf_cols_[row])
                : Image::Zero(1, 1));
  }

  Path file_;
  double gain_;
  bool estimate_sky_;
  std::unique_ptr<io::TableReader> objects_;
  io::FitsHdu images_;
  std::optional<io::FitsHdu> weights_;
  std::optional<io::FitsHdu> segments_;
  std::optional<io::FitsHdu> masks_;
  std::optional<io::FitsHdu> noise_;
  std::optional<io::FitsHdu> psfs_;
  std::shared_ptr<const psf::Model> psf_model_;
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
