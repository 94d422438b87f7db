#include "recipe.hpp"

#include "skysharp/core/error.hpp"
#include "skysharp/pipeline/model_file.hpp"

namespace skysharp::pipeline {

Recipe make_recipe(RunSettings& settings) {
  settings.check_method_options();
  Recipe recipe{.method = &methods::find_method(settings.method),
                .settings = {.lambda = settings.lambda_choice(),
                             .rho = settings.rho,
                             .threshold = {settings.threshold == "hard",
                                           static_cast<float>(settings.lambda_multiplier)}},
                .target_fwhm = settings.target_fwhm,
                .shear = settings.shear,
                .save_stamps = settings.save_stamps};
  if (settings.shear && recipe.method->in_groups)
    throw InputError("--shear needs a method that restores each object by itself, and " +
                     settings.method + " does not");
  if (recipe.method->needs_f32) settings.precision = "f32";
  if (!recipe.method->uses_model) {
    if (!settings.model.empty())
      throw InputError(settings.model, settings.method + " uses no model");
    return recipe;
  }
  if (settings.model.empty()) settings.model = shipped_model(settings.method);
  recipe.settings.model = read_model(settings.model);
  if (const std::string& made_for = recipe.settings.model.preprocessing;
      made_for != settings.method) {
    throw InputError(settings.model, "is a model for --method " + made_for);
  }
  return recipe;
}

}  // namespace skysharp::pipeline
