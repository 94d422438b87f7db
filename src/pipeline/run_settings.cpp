#include <algorithm>
#include <map>
#include <set>

#include "row.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/methods/method.hpp"
#include "skysharp/pipeline/run.hpp"

namespace skysharp::pipeline {

namespace {

const std::map<std::string, methods::LambdaChoice> kLambdaRules{
    {"sure", {math::LambdaRule::sure}},
    {"sure-projection", {.rule = math::LambdaRule::sure, .projected = true}},
    {"gcv", {math::LambdaRule::gcv}},
    {"l-curve", {math::LambdaRule::l_curve}},
    {"morozov", {math::LambdaRule::morozov}},
    {"bayes", {math::LambdaRule::bayes}},
    {"fixed", {std::nullopt}}};

}  // namespace

methods::LambdaChoice RunSettings::lambda_choice() const {
  methods::LambdaChoice choice = kLambdaRules.at(lambda_rule);
  choice.multiplier = static_cast<float>(lambda_multiplier);
  return choice;
}

void RunSettings::check_method_options() const {
  const RunSettings usual;
  const auto only_for = [&](const char* option, bool set, const std::vector<std::string>& takers) {
    if (set && std::ranges::count(takers, method) == 0)
      throw InputError(method + " takes no --" + option);
  };
  only_for("lambda-rule", lambda_rule != usual.lambda_rule, {"tikhonov", "tikhonet"});
  only_for("lambda-multiplier", lambda_multiplier != usual.lambda_multiplier,
           {"tikhonov", "tikhonet", "sparse", "lowrank"});
  only_for("rho", rho != usual.rho, {"admmnet"});
  only_for("threshold", threshold != usual.threshold, {"lowrank"});
  only_for("group-size", group_size != usual.group_size, {"lowrank"});
}

void RunSettings::check_copied_columns() const {
  const Schema own = schema_of_rows();
  std::set<std::string> seen;
  for (const std::string& name : copy_columns) {
    if (name.empty() || name == "." || name.find('/') != std::string::npos ||
        !seen.insert(name).second) {
      throw InputError("copy-columns: '" + name + "' is repeated, or cannot name a dataset");
    }
    if (own.find(name) != nullptr) {
      throw InputError("copy-columns: the output has its own '" + name +
                       "'; write it in capitals to have both");
    }
  }
}

Options RunSettings::options() {
  std::vector<std::string> rules;
  rules.reserve(kLambdaRules.size());
  for (const auto& [name, choice] : kLambdaRules) rules.push_back(name);
  std::vector<std::string> methods;
  for (const methods::Method& known : methods::all_methods()) methods.emplace_back(known.name);
  const Options own{
      {"field-table", &field_table,
       "A text table of fields, whose columns are named as the options above"},
      {"parts",
       &parts,
       "Divide the fields among this many separate jobs, for merge to join",
       {1, 1e6}},
      {"part", &part, "Which of those jobs this is", {1, 1e6}},
      {"output", &output, "The HDF5 file to write"},
      Option{"method", &method, "How to restore"}.one_of(methods),
      {"model", &model, "A model from `skysharp train`, in place of the method's own"},
      Option{"precision", &precision,
             "Of the networks' convolutions; auto is bf16 for tikhonet where the CPU has it"}
          .one_of({"auto", "f32", "bf16"}),
      Option{"lambda-rule", &lambda_rule, "How tikhonov and tikhonet choose lambda; fixed is 1"}
          .one_of(rules),
      {"lambda-multiplier",
       &lambda_multiplier,
       "Multiplies lambda, or the thresholds of sparse and lowrank",
       {1e-9, 1e6}},
      {"rho", &rho, "The first penalty of admmnet, in the paper's units", {0.01, 1e4}},
      Option{"threshold", &threshold, "What lowrank does to singular values"}.one_of(
          {"hard", "soft"}),
      {"group-size", &group_size, "About how many objects lowrank couples", {100, 1e5}},
      {"target-fwhm",
       &target_fwhm,
       "The FWHM of the Gaussian that results are seen through",
       {kTargetFwhm, 20},
       "pixel"},
      {"stamp-size",
       &stamp_size,
       "The side of the stamps saved from an image",
       {kSmallestStamp, kLargestWindow},
       "pixel"},
      {"save-stamps", &save_stamps, "Save the restored stamps, and not only the table"},
      {"shear", &shear, "Also measure shear, and its response by metacalibration"},
      {"copy-columns", &copy_columns, "Numeric columns of the catalogue to copy to the output"},
      {"mosaic", &mosaic, "A FITS file in which to paint the restored objects too"},
      threads_option(threads),
      Option{"checkpoint-interval",
             &checkpoint_interval,
             "The most work that a kill can lose",
             {0, 1e6},
             "s"}
          .operational(),
      time_limit_option(time_limit),
      Option{"max-failure-rate",
             &max_failure_rate,
             "Stop if more than this share of the objects fail",
             {0, 1}}
          .operational(),
      accept_gaps_option(accept_gaps),
      Option{"dry-run", &dry_run,
             "Check the inputs, estimate the output's size and the time, and write nothing"}
          .operational(),
      overwrite_option(overwrite),
  };
  Options all = field.options();
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace skysharp::pipeline
