#include "portrait.hpp"

#include "skysharp/core/error.hpp"
#include "skysharp/core/text.hpp"
#include "skysharp/methods/problem.hpp"
#include "target.hpp"

namespace skysharp::pipeline {
namespace {

constexpr float kResidualLimit = 5;  ///< sigma
/// Between two CPUs' measurements of the same pixels.
constexpr double kNoiseTolerance = 0.01;

InputError changed(const Path& input) { return {input, "has changed since the run"}; }

/// The data less the restored object as the telescope would see it. A wider target has blurred the
/// one, so the other is blurred to match.
Patch residual_of(const survey::Cutout& cutout, const Portrait& portrait, double target_fwhm) {
  const Box& light = portrait.light;
  const Box window = light.resized(round_up(light.rows, kWindowGranularity),
                                   round_up(light.cols, kWindowGranularity));
  const methods::Problem problem(cutout.observation, window.within({cutout.top, cutout.left}));
  const auto unit = static_cast<float>(problem.sigma() * cutout.unit);
  const Image model = problem.fit(portrait.views.at(View::restored).in(window) / unit).reconvolved;
  const Image observed = portrait.views.at(View::observed).in(window) / unit;
  Image data = observed.isFinite().select(observed, model);
  if (target_fwhm > kTargetFwhm) data = widened(data, target_fwhm);
  const Image residual = observed.isFinite().select((data - model) * unit, kMissing);
  return {light, crop(residual, light.within(window))};
}

}  // namespace

plot::Picture Portrait::picture(View view, const Box& frame, Index side) const {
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

Portraits::Portraits(OutputFile& file, Path folder)
    : file_(file), origins_(file, std::move(folder)) {
  const std::string target =
      Fingerprint::parse(file.get_text("run/configuration")).facts["target-fwhm"];
  target_fwhm_ = parse_number<double>(target).value_or(kTargetFwhm);
}

survey::FieldSettings Portraits::field_of(std::int64_t row) {
  survey::FieldSettings field = origins_.field(file_.cell<std::int64_t>("field", row));
  for (const Path& input : field.files()) {
    if (!exists(input))
      throw InputError(input, "No such file; if the run's inputs have moved, give --folder");
  }
  return field;
}

std::size_t Portraits::unit_of(std::int64_t row) {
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
    for (const survey::Entry& held : open_->field->entries(unit))
      open_->units[held.input_row] = unit;
    if (open_->units.contains(input_row)) return unit;
  }
  throw changed(open_->settings.objects());
}

survey::Entry Portraits::entry(std::int64_t row) {
  if (const std::size_t unit = unit_of(row); !unit_ || unit_->number != unit)
    unit_ = {unit, open_->field->entries(unit)};
  const survey::Entry& found = *std::ranges::find(
      unit_->entries, file_.cell<std::int64_t>("input_row", row), &survey::Entry::input_row);
  if (found.id != file_.cell<std::int64_t>("id", row) ||
      std::hypot(found.x - file_.cell("x", row), found.y - file_.cell("y", row)) > 0.01)
    throw changed(open_->settings.objects());
  return found;
}

std::vector<Portrait> Portraits::with_input(std::span<const std::int64_t> rows) {
  std::vector<Portrait> portraits(rows.size());
  for (std::size_t next = 0; next < rows.size();) {
    const auto field = file_.cell<std::int64_t>("field", rows[next]);
    std::multimap<std::size_t, std::size_t> by_unit;
    for (; next < rows.size() && file_.cell<std::int64_t>("field", rows[next]) == field; ++next)
      by_unit.emplace(unit_of(rows[next]), next);
    for (const auto& [unit, i] : by_unit) add_input(rows[i], portraits[i] = restored(rows[i]));
  }
  return portraits;
}

Portrait Portraits::restored(std::int64_t row) {
  Portrait portrait;
  const Box& size = file_.stamp_size();
  portrait.stamp = survey::box_at(file_.cell("x", row), file_.cell("y", row), size);
  portrait.light = portrait.stamp;
  portrait.noise = file_.cell<float>("noise", row);
  if (!size.empty()) portrait.views[View::restored] = {portrait.stamp, file_.stamp(row)};
  return portrait;
}

void Portraits::add_input(std::int64_t row, Portrait& portrait) {
  const survey::Entry object = entry(row);
  if (!unit_->cutter) unit_->cutter = open_->field->read(unit_->number);
  const survey::Cutout cutout = unit_->cutter(object);
  const Observation& observation = cutout.observation;
  if ((cutout.flags & kNotRestored) != 0 ||
      std::abs(observation.noise.sigma * cutout.unit / portrait.noise - 1) > kNoiseTolerance) {
    throw changed(open_->settings.pixels());
  }
  const Box origin{cutout.top, cutout.left};
  const Box observed = Box::of(observation.pixels).placed_in(origin);
  portrait.views[View::observed] = {observed, observation.pixels * static_cast<float>(cutout.unit)};
  portrait.views[View::psf] = {
      portrait.stamp.resized(observation.psf.rows(), observation.psf.cols()), observation.psf};
  portrait.light = cutout.window.placed_in(origin) & observed;
  if (portrait.stamp.empty()) return;
  portrait.light = portrait.light & portrait.stamp;
  portrait.views[View::residual] = residual_of(cutout, portrait, target_fwhm_);
}

}  // namespace skysharp::pipeline
