#include "skysharp/pipeline/stamp_restorer.hpp"

#include <fmt/format.h>

#include "recipe.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/survey/stamp.hpp"

namespace skysharp::pipeline {
namespace {

Recipe recipe_for(const StampRestorer::Settings& given) {
  RunSettings settings;
  settings.method = given.method;
  settings.model = given.model;
  settings.target_fwhm = given.target_fwhm;
  validate(settings.options());
  if (methods::find_method(given.method).in_groups)
    throw InputError(given.method + " needs many stamps at once, so only run has it");
  return make_recipe(settings);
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
  Recipe recipe;
  Processor processor{recipe};
};

StampRestorer::StampRestorer(const Settings& settings)
    : state_(new State{settings.estimate_sky, recipe_for(settings)}) {}

StampRestorer::~StampRestorer() = default;

StampRestorer::Result StampRestorer::operator()(const ImageView& stamp, const ImageView& psf) {
  check_size("stamp", stamp, kSmallestStamp);
  check_size("PSF", psf, 1);
  state_->recipe.stamp = Box::of(stamp);
  Image pixels(stamp.rows(), stamp.cols());
  StageClock clock;
  const Row row = state_->processor.process(
      survey::stamp_entry(0, Box::of(stamp)),
      [&](const survey::Entry&) { return survey::prepare_stamp(stamp, psf, state_->estimate_sky); },
      std::span(pixels.data(), pixels.size()), clock);
  return {std::move(pixels), row.flags, row.noise, row.snr, row.flux,
          row.size,          row.g1,    row.g2,    row.chi2};
}

}  // namespace skysharp::pipeline
