#include "commands/run/mosaic.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/failure.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "io/fits_writer.hpp"
#include "io/wcs.hpp"
#include "results/format.hpp"

namespace skysharp::commands {
namespace {

constexpr const char* kSourceKeyword = "SK_CKSUM";
/// Rows painted at once, so that an image need not fit in memory.
constexpr Index kBandRows = 512;

struct Placed {
  Box box;
  std::int64_t index;
};

/// The field's restored objects, from the lowest rows up.
std::vector<Placed> place_stamps(results::OutputFile& results, const Plan::Field& field) {
  const std::vector x = results.column<double>("x", field.first_row, field.objects());
  const std::vector y = results.column<double>("y", field.first_row, field.objects());
  const std::vector flags = results.column<Flags>("flags", field.first_row, field.objects());
  std::vector<Placed> stamps;
  for (std::int64_t i = 0; i < field.objects(); ++i) {
    if ((flags[i] & kNotRestored) != 0) continue;
    stamps.push_back({box_at(x[i], y[i], results.stamp_size()), field.first_row + i});
  }
  std::ranges::stable_sort(stamps, {}, [](const Placed& stamp) { return stamp.box.top; });
  return stamps;
}

void paint_field(io::FitsWriter& mosaic, results::OutputFile& results, const Plan::Field& field) {
  const io::FitsHdu source(io::Location::parse(field.settings.image), io::FitsHdu::Kind::image);
  const std::vector axes = source.axes();
  mosaic.add_image({axes[0], axes[1]}, source.text("EXTNAME").value_or(""));
  mosaic.set(kSourceKeyword, fmt::to_string(results.seal()));
  if (const auto unit = source.text("BUNIT")) mosaic.set("BUNIT", *unit);
  if (const auto wcs = io::Wcs::parse(source.cards(), source.name())) {
    for (const std::string& card : wcs->cards()) mosaic.add_card(card);
  }

  const std::vector<Placed> stamps = place_stamps(results, field);
  for (Index top = 0; top < axes[1]; top += kBandRows) {
    const Box band{top, 0, std::min(kBandRows, axes[1] - top), axes[0]};
    stop_if_overdue();
    Image pixels = Image::Zero(band.rows, band.cols);
    for (auto stamp = std::ranges::upper_bound(stamps, top, {},
                                               [](const Placed& p) { return p.box.bottom(); });
         stamp != stamps.end() && stamp->box.top < band.bottom(); ++stamp) {
      stop_if_overdue();
      add_overlap(pixels, band, results.stamp(stamp->index), stamp->box);
    }
    mosaic.write_pixels(top * band.cols, std::move(pixels));
  }
}

}  // namespace

Path mosaic_of_part(const RunSettings& settings) {
  const std::string stem = settings.mosaic.stem();
  const std::string digits = stem.substr(stem.find_last_not_of("0123456789") + 1);
  if (settings.parts == 1 || parse_number<std::int64_t>(digits) == settings.part)
    return settings.mosaic;
  return io::with_suffix(
      Path(settings.mosaic).replace_extension(),
      fmt::format(".part-{}{}", settings.part, settings.mosaic.extension().string()));
}

std::optional<std::int64_t> source_of_mosaic(const Path& path) {
  std::string source;
  failure_of(path, [&] {
    source = io::FitsHdu({path}, io::FitsHdu::Kind::image).text(kSourceKeyword).value_or("");
  });
  return parse_number<std::int64_t>(source);
}

void write_mosaic(const Path& path, results::OutputFile& results, const Plan& plan) {
  const std::vector errors = results.get_texts(results::kErrorName);
  io::FitsWriter mosaic(path);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i].empty()) paint_field(mosaic, results, plan.fields[i]);
  }
  if (std::ranges::count(errors, "") > 0) mosaic.finish();
}

}  // namespace skysharp::commands
