#include "skysharp/methods/method.hpp"

namespace skysharp::methods {

Restorer make_tikhonov_restorer(const Settings& settings) {
  return [&settings](const Problem& problem) -> math::Solution {
    const float lambda = problem.lambda(Penalty::smooth, settings.lambda);
    return {problem.apply(problem.filter(Penalty::smooth, lambda))};
  };
}

}  // namespace skysharp::methods
