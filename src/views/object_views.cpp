#include "views/object_views.hpp"

#include "core/text.hpp"
#include "prepare/cutting.hpp"
#include "sky/likelihood.hpp"
#include "sky/target.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::views {
namespace {

constexpr float kResidualLimit = 5;  ///< sigma
/// Between two CPUs' measurements of the same pixels.
constexpr double kNoiseTolerance = 0.01;

InputError changed(const Path& input) { return {input, "has changed since the run"}; }

/// The data less the restored object as the telescope would see it. A wider target has blurred the
/// one, so the other is blurred to match.
Patch residual_of(const Cutout& cutout, const ObjectViews& object, double target_fwhm) {
  const Box& light = object.light;
  const Box window = light.resized(round_up(light.rows, kWindowGranularity),
                                   round_up(light.cols, kWindowGranularity));
  const Likelihood likelihood(cutout.stamp, window.within({cutout.top, cutout.left}));
  const auto unit = static_cast<float>(likelihood.sigma() * cutout.unit);
  const Image model = likelihood.fit(object.views.at(View::restored).in(window) / unit).reconvolved;
  const Image observed = object.views.at(View::observed).in(window) / unit;
  Image data = observed.isFinite().select(observed, model);
  if (target_fwhm > kTargetFwhm) data = widened(data, target_fwhm);
  const Image residual = observed.isFinite().select((data - model) * unit, kMissing);
  return {light, crop(residual, light.within(window))};
}

}  // namespace

plot::Picture ObjectViews::picture(View view, const Box& frame, Index side) const {
  const Patch& patch = views.at(view);
  const Index factor = plot::binning_for(frame, side);
  const float outside = view == View::psf ? 0 : kMissing;
  const Image pixels = plot::binned(cut(patch.pixels, frame.within(patch.box), outside), factor);
  return view == View::residual
             ? plot::balance(pixels, kResidualLimit * noise / static_cast<float>(factor))
             : plot::glow(pixels);
}

Option folder_option(Path& folder) {
  return {"folder", &folder,
          "The folder that the inputs' paths start from, if it has moved since the run"};
}

ViewReader::ViewReader(results::OutputFile& file, Path folder)
    : file_(file),
      origins_(file, std::move(folder)),
      same_version_(file.get_text("run/version") == SKYSHARP_VERSION) {
  const std::string target =
      Fingerprint::parse(file.get_text("run/configuration")).facts["target-fwhm"];
  target_fwhm_ = parse_number<double>(target).value_or(kTargetFwhm);
}

survey::FieldSettings ViewReader::field_of(std::int64_t row) {
  survey::FieldSettings field = origins_.field(file_.cell<std::int64_t>("field", row));
  for (const Path& input : field.files()) {
    if (!exists(input))
      throw InputError(input, "No such file; if the run's inputs have moved, give --folder");
  }
  return field;
}

std::size_t ViewReader::unit_of(std::int64_t row) {
  if (const auto index = file_.cell<std::int64_t>("field", row); !open_ || open_->index != index) {
    unit_.reset();
    open_.reset();
    const survey::FieldSettings settings = field_of(row);
    open_ = {index, settings, survey::open_field(settings)};
  }
  const auto input_row = file_.cell<std::int64_t>("input_row", row);
  if (const auto found = open_->units.find(input_row); found != open_->units.end())
    return found->second;
  for (const std::size_t units = open_->field->partition().units(); open_->listed < units;) {
    const std::size_t unit = open_->listed++;
    for (const Source& held : open_->field->sources(unit)) open_->units[held.input_row] = unit;
    if (open_->units.contains(input_row)) return unit;
  }
  throw changed(open_->settings.objects());
}

std::pair<const Source&, const Scene&> ViewReader::find(std::int64_t row) {
  if (const std::size_t unit = unit_of(row); !unit_ || unit_->number != unit)
    unit_ = {unit, open_->field->read(unit)};
  const auto input_row = file_.cell<std::int64_t>("input_row", row);
  for (const Scene& scene : unit_->scenes) {
    const auto found = std::ranges::find(scene.sources, input_row, &Source::input_row);
    if (found != scene.sources.end() && found->id == file_.cell<std::int64_t>("id", row) &&
        std::hypot(found->x - file_.cell("x", row), found->y - file_.cell("y", row)) <= 0.01)
      return {*found, scene};
  }
  throw changed(open_->settings.objects());
}

std::vector<ObjectViews> ViewReader::with_input(std::span<const std::int64_t> rows) {
  std::vector<ObjectViews> objects(rows.size());
  for (std::size_t next = 0; next < rows.size();) {
    const auto field = file_.cell<std::int64_t>("field", rows[next]);
    std::multimap<std::size_t, std::size_t> by_unit;
    for (; next < rows.size() && file_.cell<std::int64_t>("field", rows[next]) == field; ++next)
      by_unit.emplace(unit_of(rows[next]), next);
    for (const auto& [unit, i] : by_unit) add_input(rows[i], objects[i] = restored(rows[i]));
  }
  return objects;
}

ObjectViews ViewReader::restored(std::int64_t row) {
  ObjectViews object;
  const Box& size = file_.stamp_size();
  object.stamp = box_at(file_.cell("x", row), file_.cell("y", row), size);
  object.light = object.stamp;
  object.noise = file_.cell<float>("noise", row);
  if (!size.empty()) object.views[View::restored] = {object.stamp, file_.stamp(row)};
  return object;
}

void ViewReader::add_input(std::int64_t row, ObjectViews& object) {
  const auto [source, scene] = find(row);
  const Cutout cutout = prepare::cut_out(scene, source);
  const Stamp& input = cutout.stamp;
  if ((cutout.flags & kNotRestored) != 0 ||
      (same_version_ &&
       std::abs(input.noise.sigma * cutout.unit / object.noise - 1) > kNoiseTolerance)) {
    throw changed(open_->settings.pixels());
  }
  const Box origin{cutout.top, cutout.left};
  const Box observed = Box::of(input.pixels).placed_in(origin);
  object.views[View::observed] = {observed, input.pixels * static_cast<float>(cutout.unit)};
  object.views[View::psf] = {object.stamp.resized(input.psf.rows(), input.psf.cols()), input.psf};
  object.light = cutout.window.placed_in(origin) & observed;
  if (object.stamp.empty()) return;
  object.light = object.light & object.stamp;
  object.views[View::residual] = residual_of(cutout, object, target_fwhm_);
}

}  // namespace skysharp::views
