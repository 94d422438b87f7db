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
constexpr const char* kGapKeyword = "SK_GAP";
/// Rows painted at once, so that an image need not fit in memory.
constexpr Index kBandRows = 512;

struct Placed {
  Box box;
  std::int64_t index;
};

/// The field's restored objects, from the lowest rows up. The output says which they are, since a
/// later plan may count a field with a gap differently.
std::vector<Placed> place_stamps(results::OutputFile& results, std::int64_t field) {
  const std::int64_t first = results.get<std::int64_t>("fields/first_row", field, 1)[0];
  const std::int64_t count = results.get<std::int64_t>("fields/objects", field, 1)[0];
  const std::vector x = results.column<double>("x", first, count);
  const std::vector y = results.column<double>("y", first, count);
  const std::vector flags = results.column<Flags>("flags", first, count);
  std::vector<Placed> stamps;
  for (std::int64_t i = 0; i < count; ++i) {
    if ((flags[i] & kNotRestored) != 0) continue;
    stamps.push_back({box_at(x[i], y[i], results.stamp_size()), first + i});
  }
  std::ranges::stable_sort(stamps, {}, [](const Placed& stamp) { return stamp.box.top; });
  return stamps;
}

/// What a mosaic takes from its field's image.
struct Canvas {
  Box box;
  std::string name{};
  std::optional<std::string> unit{};
  std::vector<std::string> wcs{};

  static Canvas of(const Plan::Field& field) {
    const io::FitsHdu image(io::Location::parse(field.settings.image), io::FitsHdu::Kind::image);
    const auto wcs = io::Wcs::parse(image.cards(), image.name());
    return {image.planes().size, image.text("EXTNAME").value_or(""), image.text("BUNIT"),
            wcs ? wcs->cards() : std::vector<std::string>()};
  }
};

void paint(io::FitsWriter& mosaic, results::OutputFile& results, std::int64_t field,
           const Box& canvas) {
  const std::vector<Placed> stamps = place_stamps(results, field);
  for (Index top = 0; top < canvas.rows; top += kBandRows) {
    const Box band{top, 0, std::min(kBandRows, canvas.rows - top), canvas.cols};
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
    const io::FitsHdu first(io::FitsHdu::list({path}, io::FitsHdu::Kind::image).at(0),
                            io::FitsHdu::Kind::image);
    source = first.text(kSourceKeyword).value_or("");
  });
  return parse_number<std::int64_t>(source);
}

std::vector<std::string> update_mosaic(const Path& path, results::OutputFile& results,
                                       const Plan& plan) {
  if (source_of_mosaic(path) == results.seal() &&
      io::FitsHdu::list({path}, io::FitsHdu::Kind::image).size() == plan.fields.size())
    return {};
  const std::vector errors = results.get_texts(results::kErrorName);
  std::vector<std::string> unopened;
  bool any_painted = false;
  io::FitsWriter mosaic(path);
  for (std::int64_t i = 0; i < std::ssize(errors); ++i) {
    Canvas canvas;
    const std::string error = failure_of(path, [&] { canvas = Canvas::of(plan.fields[i]); });
    if (!error.empty() && errors[i].empty()) unopened.push_back(error);
    mosaic.add_image(
        error.empty() ? std::vector{canvas.box.cols, canvas.box.rows} : std::vector<Index>(),
        canvas.name);
    mosaic.set("FIELD", i);
    mosaic.set(kSourceKeyword, fmt::to_string(results.seal()));
    if (!error.empty() || !errors[i].empty())
      mosaic.set(kGapKeyword, errors[i].empty() ? error : errors[i]);
    if (canvas.unit) mosaic.set("BUNIT", *canvas.unit);
    for (const std::string& card : canvas.wcs) mosaic.add_card(card);
    paint(mosaic, results, i, canvas.box);
    any_painted = any_painted || error.empty();
  }
  if (any_painted) mosaic.finish();
  return unopened;
}

}  // namespace skysharp::commands
