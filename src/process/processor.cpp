#include "process/processor.hpp"

#include <atomic>

#include <fmt/format.h>

#include "core/checksum.hpp"
#include "prepare/cutting.hpp"
#include "process/attempt.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::process {
namespace {

bool in_domain(const measure::Restoration& object, const methods::Domain& domain) {
  /// A measured FWHM includes the wings and the pixel, which the model's nominal range does not.
  constexpr double kFwhmLeeway = 1.2;
  if (!object.psf_shape) return false;
  const double fwhm = static_cast<float>(object.psf_shape->size) * kFwhmPerSigma;
  return object.fit.snr >= domain.snr_min && object.fit.snr <= domain.snr_max &&
         fwhm >= domain.fwhm_min / kFwhmLeeway && fwhm <= domain.fwhm_max * kFwhmLeeway;
}

Eigen::Matrix2d jacobian_at(const Scene& scene, const Source& source) {
  const std::shared_ptr<const Mapping>& mapping = scene.observations[0]->mapping;
  return mapping ? mapping->jacobian(source.pixel()) : Eigen::Matrix2d::Constant(kMissing);
}

void report_failure(const Source& source, const char* cause) {
  constexpr int kMostWarnings = 10;
  static std::atomic<int> warnings = 0;
  if (warnings++ < kMostWarnings) warn(fmt::format("object {} failed: {}", source.id, cause));
}

}  // namespace

Option target_fwhm_option(double& fwhm) {
  return {"target-fwhm",
          &fwhm,
          "The FWHM of the Gaussian that results are seen through",
          {kTargetFwhm, 20},
          "pixel"};
}

Columns::Columns(bool with_shear)
    : id(schema.add<std::int64_t>("id", "1",
                                  "The catalogue's ID, or else the row of the input, from 0")),
      input_row(schema.add<std::int64_t>("input_row", "1",
                                         "The row of the field's catalogue or cube, from 0")),
      flags(schema.add<Flags>("flags", "1",
                              "Bits that /run/flag_names and /run/flag_meanings explain")),
      x(schema.add<double>("x", "pixel", "The input position; the first pixel's centre is 1")),
      y(schema.add<double>("y", "pixel", "The same for y")),
      ra(schema.add<double>("ra", "deg", "Right ascension of the input position")),
      dec(schema.add<double>("dec", "deg", "Declination of the input position")),
      stamp_checksum(schema.add<std::uint32_t>(
          "stamp_checksum", "1", "The low 32 bits of the XXH3 hash of its saved stamp")),
      measurements(measure::all_measurements(schema)) {
  if (with_shear) shear.emplace(schema);
}

std::uint32_t stamp_checksum(std::span<const float> stamp) {
  return static_cast<std::uint32_t>(checksum(std::as_bytes(stamp)));
}

Processor::Processor(const Settings& settings)
    : settings_(settings),
      columns_(settings.shear),
      restorer_(settings.method->make_restorer(settings.of_method)) {}

Processor::Result Processor::process(const Scene& scene) {
  Result result{Table(schema(), std::ssize(scene.sources)), {}};
  StageClock unused;
  for (std::int64_t row = 0; const Source& source : scene.sources) {
    Image& stamp = result.stamps.emplace_back(settings_.stamp_size.rows, settings_.stamp_size.cols);
    process(scene, source, result.rows[row++], std::span(stamp.data(), stamp.size()), unused);
  }
  return result;
}

Flags Processor::process(const Scene& scene, const Source& source, Record row,
                         std::span<float> stamp, StageClock& clock) {
  Flags flags = 0;
  Patch restored;
  row.assign(schema().blank());
  try {
    const Cutout cutout = prepare::cut_out(scene, source, settings_.shear);
    clock.book(Stage::cut);
    flags = cutout.flags;
    if ((flags & kNotRestored) == 0) {
      const Flags raised =
          restore(source, jacobian_at(scene, source), cutout, clock,
                  [&](const measure::Restoration& object) {
                    flags |= measure(object, row, clock);
                    restored = {object.restored.box,
                                object.restored.pixels * static_cast<float>(object.unit())};
                  });
      flags |= raised;
    }
  } catch (const std::bad_alloc&) {
    throw;  // Not this object's fault: the run can resume with more memory.
  } catch (const std::exception& error) {
    report_failure(source, error.what());
    row.assign(schema().blank());
    flags = bit(Flag::failed);
  }
  row.set(columns_.id, source.id);
  row.set(columns_.input_row, source.input_row);
  row.set(columns_.flags, flags);
  row.set(columns_.x, source.x);
  row.set(columns_.y, source.y);
  row.set(columns_.ra, source.ra);
  row.set(columns_.dec, source.dec);
  if (stamp.empty()) return flags;

  const Box& size = settings_.stamp_size;
  Eigen::Map<Image> pixels(stamp.data(), size.rows, size.cols);
  pixels.setConstant(restored.box.empty() ? kMissing : 0);
  if (!restored.box.empty())
    add_overlap(pixels, box_at(source.x, source.y, size), restored.pixels, restored.box);
  row.set(columns_.stamp_checksum, stamp_checksum(stamp));
  clock.book(Stage::write);
  return flags;
}

Flags Processor::restore(const Source& source, const Eigen::Matrix2d& jacobian,
                         const Cutout& cutout, StageClock& clock,
                         const std::function<void(const measure::Restoration&)>& use) {
  const methods::Method& method = *settings_.method;
  const Box observed = Box::of(cutout.stamp.pixels);
  const Box window = cutout.ready_cut && method.covers_stamp
                         ? observed.resized(round_up(observed.rows, kWindowGranularity),
                                            round_up(observed.cols, kWindowGranularity))
                         : cutout.window;
  auto data = std::make_unique<const Likelihood>(cutout.stamp, window);
  clock.book(Stage::transform);
  auto [held, solution, fit, strain] =
      made_sound({restorer_, std::move(data), cutout.support}, restorer_, cutout.support);
  clock.book(Stage::restore);

  const Likelihood& likelihood = *held;
  const Image& restored = solution.pixels;
  const Box kept = window & observed;
  Image pixels = crop(restored, kept.within(window));
  const float sum = pixels.sum();
  if (settings_.target_fwhm > kTargetFwhm)
    pixels = cut(widened(restored, settings_.target_fwhm), kept.within(window));
  // A fixed filter passes the noise on exactly as is calculated.
  const methods::Calibration calibration = solution.fixed_gain ? methods::Calibration{}
                                           : method.preprocessing
                                               ? settings_.of_method.model.calibration
                                               : method.calibration;
  use({source,
       jacobian,
       cutout,
       likelihood,
       std::move(fit),
       {kept.placed_in({cutout.top, cutout.left}), std::move(pixels)},
       sum,
       settings_.target_fwhm / kFwhmPerSigma,
       calibration,
       method.band_limited,
       solution.iterations,
       std::move(solution.gain)});
  return (solution.converged ? 0 : bit(Flag::not_converged)) |
         (strain > 1 ? bit(Flag::untrusted) : 0);
}

Flags Processor::measure(const measure::Restoration& object, Record row, StageClock& clock) {
  Flags flags = 0;
  for (const measure::Measurement& measurement : columns_.measurements)
    flags |= measurement(object, row);
  const Cutout& cutout = object.cutout;
  if (!cutout.ready_cut && !box_at(object.source.x, object.source.y, settings_.stamp_size)
                                .contains(cutout.light.placed_in({cutout.top, cutout.left})))
    flags |= bit(Flag::cropped);
  if (settings_.method->preprocessing && !in_domain(object, settings_.of_method.model.domain))
    flags |= bit(Flag::out_of_range);
  clock.book(Stage::measure);
  if (columns_.shear) {
    columns_.shear->measure(object, restorer_, row);
    clock.book(Stage::restore);
  }
  return flags;
}

}  // namespace skysharp::process
