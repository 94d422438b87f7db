#include "commands/export/stamps.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "io/fits_writer.hpp"
#include "io/wcs.hpp"
#include "skysharp/core/error.hpp"
#include "views/object_views.hpp"

namespace skysharp::commands {
namespace {

constexpr Index kObjectsAcross = 8;
constexpr Index kGap = 2;  ///< pixels
constexpr Index kLargestSheet = 100'000'000;

views::View view_named(const std::string& name) {
  return static_cast<views::View>(std::ranges::find(views::kViewNames, name) -
                                  views::kViewNames.begin());
}

/// Calls visit(i, object) for each of the rows in turn.
void for_each_object(results::OutputFile& file, views::ViewReader& reader,
                     std::span<const std::int64_t> rows, const ExportSettings& settings,
                     const std::function<void(Index, const views::ObjectViews&)>& visit) {
  constexpr Index kPixelsAtOnce = 1 << 24;  // of each view
  if (settings.stamps == std::vector<std::string>{"restored"}) {
    for (Index i = 0; i < std::ssize(rows); ++i) visit(i, reader.restored(rows[i]));
    return;
  }
  const Index most = kPixelsAtOnce / std::max<Index>(file.stamp_size().area(), 4096);
  for (Index i = 0; i < std::ssize(rows);) {
    for (const views::ObjectViews& object :
         reader.with_input(rows.subspan(i, std::min(most, std::ssize(rows) - i))))
      visit(i++, object);
  }
}

/// The coordinates of the pixels around each object in turn.
class Astrometry {
 public:
  Astrometry(results::OutputFile& file, views::ViewReader& reader) : file_(file), reader_(reader) {}

  void move_to(std::int64_t row) {
    tangent_.reset();
    if (const auto index = file_.cell<std::int64_t>("field", row); index != index_) {
      index_ = index;
      field_ = reader_.field_of(row);
      wcs_.reset();
      unit_.reset();
      if (!field_.image.empty()) {
        const io::FitsHdu image(io::Location::parse(field_.image), io::FitsHdu::Kind::image);
        wcs_ = io::Wcs::parse(image.cards(), image.name());
        unit_ = image.text("BUNIT");
      }
    }
    if (field_.meds.empty()) return;
    const auto [source, scene] = reader_.find(row);
    const Mapping& mapping = *scene.observations.at(0)->mapping;
    tangent_ = {source.pixel(), mapping.to_sky(source.pixel()), mapping.jacobian(source.pixel())};
  }

  /// For an image that covers this box of the field.
  void describe(io::FitsWriter& fits, const Box& box) const {
    if (unit_) fits.set("BUNIT", *unit_);
    // IRAF's offsets, from which DS9 shows the field's own x and y.
    fits.set("LTV1", -box.left);
    fits.set("LTV2", -box.top);
    const Eigen::Vector2d corner(box.left, box.top);
    std::optional<Eigen::Vector2d> reference;
    if (wcs_) {
      for (const std::string& card : wcs_->cards()) fits.add_card(card);
      reference = wcs_->reference_pixel();
    } else if (tangent_ && std::isfinite(tangent_->sky.sum() + tangent_->jacobian.sum())) {
      describe_tangent(fits, *tangent_);
      reference = tangent_->pixel;
    }
    if (!reference) return;
    fits.set("CRPIX1", (*reference - corner).x());
    fits.set("CRPIX2", (*reference - corner).y());
  }

 private:
  /// A MEDS file has no header, but gives the sky's Jacobian at each object.
  static void describe_tangent(io::FitsWriter& fits, const LocalMapping::Tangent& tangent) {
    fits.set("CTYPE1", "RA---TAN");
    fits.set("CTYPE2", "DEC--TAN");
    fits.set("CRVAL1", tangent.sky[0]);
    fits.set("CRVAL2", tangent.sky[1]);
    for (int axis = 0; axis < 2; ++axis) {
      fits.set(fmt::format("CD1_{}", axis + 1), -tangent.jacobian(0, axis) / 3600);
      fits.set(fmt::format("CD2_{}", axis + 1), tangent.jacobian(1, axis) / 3600);
    }
  }

  results::OutputFile& file_;
  views::ViewReader& reader_;
  std::optional<std::int64_t> index_;
  survey::FieldSettings field_;
  std::optional<io::Wcs> wcs_;
  std::optional<std::string> unit_;
  std::optional<LocalMapping::Tangent> tangent_;
};

}  // namespace

void write_fits_stamps(results::OutputFile& file, std::span<const std::int64_t> rows,
                       const ExportSettings& settings) {
  views::ViewReader reader(file, settings.folder);
  Astrometry astrometry(file, reader);
  io::FitsWriter fits(settings.output);
  fits.add_image({});
  for_each_object(file, reader, rows, settings, [&](Index i, const views::ObjectViews& object) {
    const std::int64_t row = rows[i];
    astrometry.move_to(row);
    for (std::string name : settings.stamps) {
      const views::View view = view_named(name);
      const Patch& patch = object.views.at(view);
      for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
      fits.add_image({patch.box.cols, patch.box.rows}, name);
      fits.set("EXTVER", i + 1);
      fits.set("ROW", row);
      fits.set("ID", file.cell<std::int64_t>("id", row));
      fits.set("FIELD", file.cell<std::int64_t>("field", row));
      fits.set("FLAGS", file.cell<std::int64_t>("flags", row));
      if (view != views::View::psf) astrometry.describe(fits, patch.box);
      fits.write_pixels(0, patch.pixels);
    }
  });
  fits.finish();
}

void write_png_stamps(results::OutputFile& file, std::span<const std::int64_t> rows,
                      const ExportSettings& settings) {
  const Box tile{0, 0, file.stamp_size().rows * settings.zoom,
                 file.stamp_size().cols * settings.zoom};
  const Index across = std::min(kObjectsAcross, std::ssize(rows));
  const Index views = std::ssize(settings.stamps);
  const Index down = divide_up(std::ssize(rows), across) * views;
  const Box whole{0, 0, down * (tile.rows + kGap) - kGap, across * (tile.cols + kGap) - kGap};
  if (whole.area() > kLargestSheet || whole.rows > kLargestImage) {
    throw InputError(settings.output,
                     fmt::format("would be {} x {} pixels; choose fewer objects, or lower --zoom",
                                 whole.cols, whole.rows));
  }
  views::ViewReader reader(file, settings.folder);
  plot::Picture sheet = plot::Picture::Zero(whole.rows, whole.cols);
  for_each_object(file, reader, rows, settings, [&](Index i, const views::ObjectViews& object) {
    for (Index line = i / across * views; const std::string& name : settings.stamps) {
      const plot::Picture small = object.picture(view_named(name), object.stamp, kLargestStamp);
      const Box corner{(down - ++line) * (tile.rows + kGap), i % across * (tile.cols + kGap)};
      crop(sheet, tile.placed_in(corner)) = plot::Picture::NullaryExpr(
          tile.rows, tile.cols,
          [&](Index row, Index col) { return small(row / settings.zoom, col / settings.zoom); });
    }
  });
  io::write_all(settings.output, plot::png(sheet));
}

}  // namespace skysharp::commands
