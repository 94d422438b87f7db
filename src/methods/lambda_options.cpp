#include "methods/lambda_options.hpp"

namespace skysharp::methods {
namespace {

const std::map<std::string, LambdaChoice> kLambdaRules{
    {"sure", {math::LambdaRule::sure}},
    {"sure-projection", {.rule = math::LambdaRule::sure, .projected = true}},
    {"gcv", {math::LambdaRule::gcv}},
    {"l-curve", {math::LambdaRule::l_curve}},
    {"morozov", {math::LambdaRule::morozov}},
    {"bayes", {math::LambdaRule::bayes}},
    {"fixed", {std::nullopt}}};

}  // namespace

Parameter<std::string> lambda_rule() {
  Parameter<std::string> rule{"lambda-rule", "sure",
                              "How tikhonov and tikhonet choose lambda; fixed is 1"};
  for (const auto& [name, choice] : kLambdaRules) rule.choices.push_back(name);
  return rule;
}

Parameter<double> lambda_multiplier() {
  return {"lambda-multiplier",
          1,
          "Multiplies lambda, or the thresholds of sparse and lowrank",
          {1e-9, 1e6}};
}

LambdaChoice lambda_choice(const Arguments& arguments) {
  LambdaChoice choice = kLambdaRules.at(arguments[lambda_rule()]);
  choice.multiplier = static_cast<float>(arguments[lambda_multiplier()]);
  return choice;
}

}  // namespace skysharp::methods
