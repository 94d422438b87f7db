// A linear filter: Sureau et al. (2020), Eq. 11, with a penalty that keeps the flux.

#include "methods/lambda_options.hpp"
#include "methods/method.hpp"

namespace skysharp::methods {
namespace {

Restorer make_tikhonov(const Settings& settings) {
  return [choice = lambda_choice(settings.arguments)](const Likelihood& likelihood) {
    const float lambda = likelihood.lambda(Penalty::smooth, choice);
    Likelihood::Filter filter = likelihood.filter(Penalty::smooth, lambda);
    return math::Solution{.pixels = likelihood.apply(filter),
                          .gain = std::move(filter.gain),
                          .fixed_gain = !choice.rule};
  };
}

}  // namespace

Method tikhonov() {
  return {.name = "tikhonov",
          .make_restorer = make_tikhonov,
          .parameters = {lambda_rule(), lambda_multiplier()},
          .calibration = {{1.26, 1.01, 0.71}, {1.14, 0.00, 0.12}},
          .band_limited = true};
}

}  // namespace skysharp::methods
