#include "mosaic.hpp"

#include <algorithm>

#include "layout.hpp"
#include "skysharp/io/fits.hpp"
#include "skysharp/io/fits_writer.hpp"
#include "skysharp/io/wcs.hpp"

namespace skysharp::pipeline {
namespace {

/// Rows painted at once, so that an image need not fit in memory.
constexpr Index kBandRows = 512;

struct Placed {
  Box box;
  std::int64_t index;
};

/// The field's restored objects, from the lowest rows up.
std::vector<Placed> place_stamps(io::Hdf5File& results, const Plan::Field& field) {
  const auto column = [&]<class Value>(const char* name, Value) {
    std::vector<Value> values(field.objects);
    results.read_rows(name, io::type_of<Value>(), field.first_row, field.objects, values.data());
    return values;
  };
  const std::vector x = column("objects/x", double{});
  const std::vector y = column("objects/y", double{});
  const std::vector flags = column("objects/flags", Flags{});
  const std::vector shape = results.shape(kStampsName);
  std::vector<Placed> stamps;
  for (std::int64_t i = 0; i < field.objects; ++i) {
    if ((flags[i] & kNotRestored) != 0) continue;
    stamps.push_back({survey::box_at(x[i], y[i], {0, 0, shape[1], shape[2]}), field.first_row + i});
  }
  std::ranges::stable_sort(stamps, {}, [](const Placed& stamp) { return stamp.box.top; });
  return stamps;
}

void paint_field(io::FitsWriter& mosaic, io::Hdf5File& results, const Plan::Field& field) {
  const io::FitsHdu source(io::Location::parse(field.settings.image), io::FitsHdu::Kind::image);
  const std::vector axes = source.axes();
  mosaic.add_image({axes[0], axes[1]}, source.text("EXTNAME").value_or(""));
  if (const auto unit = source.text("BUNIT")) mosaic.set("BUNIT", *unit);
  if (const auto wcs = io::Wcs::parse(source.cards(), source.name())) {
    for (const std::string& card : wcs->cards()) mosaic.add_card(card);
  }

  const std::vector<Placed> stamps = place_stamps(results, field);
  for (Index top = 0; top < axes[1]; top += kBandRows) {
    const Box band{top, 0, std::min(kBandRows, axes[1] - top), axes[0]};
    Image pixels = Image::Zero(band.rows, band.cols);
    for (auto stamp = std::ranges::upper_bound(stamps, top, {},
                                               [](const Placed& p) { return p.box.bottom(); });
         stamp != stamps.end() && stamp->box.top < band.bottom(); ++stamp) {
      Image restored(stamp->box.rows, stamp->box.cols);
      results.read_rows(kStampsName, io::Type::float32, stamp->index, 1, restored.data());
      add_overlap(pixels, band, restored, stamp->box);
    }
    mosaic.write_pixels(top * band.cols, std::move(pixels));
  }
}

}  // namespace

void write_mosaic(const Path& path, io::Hdf5File& results, const Plan& plan) {
  io::FitsWriter mosaic(path);
  for (const Plan::Field& field : plan.fields) {
    if (field.error.empty()) paint_field(mosaic, results, field);
  }
  mosaic.finish();
}

}  // namespace skysharp::pipeline
