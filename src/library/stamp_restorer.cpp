#include "skysharp/pipeline/stamp_restorer.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "models/model_file.hpp"
#include "process/processor.hpp"
#include "process/stamp_scene.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {
namespace {

process::Settings processing_for(const StampRestorer::Settings& given) {
  process::Settings settings{.method = &methods::find_method(given.method),
                             .target_fwhm = given.target_fwhm};
  validate({process::target_fwhm_option(settings.target_fwhm)});
  if (settings.method->in_groups)
    throw InputError(given.method + " needs many stamps at once, so only run has it");
  settings.of_method.model = models::model_for(*settings.method, given.model);
  return settings;
}

void check_size(const char* name, const ImageView& image, Index smallest) {
  const Index shorter = std::min(image.rows(), image.cols());
  if (shorter >= smallest && std::max(image.rows(), image.cols()) <= kLargestStamp) return;
  throw InputError(fmt::format("the {} is {} x {} pixels, and each side must be from {} to {}",
                               name, image.cols(), image.rows(), smallest, kLargestStamp));
}

}  // namespace

struct StampRestorer::State {
  bool estimate_sky;
  process::Settings settings;
  process::Processor processor{settings};
};

StampRestorer::StampRestorer(const Settings& settings)
    : state_(new State{settings.estimate_sky, processing_for(settings)}) {}

StampRestorer::~StampRestorer() = default;

StampRestorer::Result StampRestorer::operator()(const ImageView& stamp, const ImageView& psf) {
  check_size("stamp", stamp, kSmallestStamp);
  check_size("PSF", psf, 1);
  state_->settings.stamp_size = Box::of(stamp);
  auto [rows, stamps] =
      state_->processor.process(process::stamp_scene(stamp, psf, state_->estimate_sky));
  const Schema& schema = state_->processor.schema();
  const auto value = [&, row = rows[0]](const char* name) { return row[schema.key<float>(name)]; };
  return {std::move(stamps[0]), rows[0][schema.key<Flags>("flags")],
          value("noise"),       value("snr"),
          value("flux"),        value("size"),
          value("g1"),          value("g2"),
          value("chi2")};
}

}  // namespace skysharp::pipeline
