#include "skysharp/methods/method.hpp"

namespace skysharp::methods {

Restorer make_tikhonov_restorer(const Settings& /*settings*/) {
  return [](const Problem& problem) {
    return problem.apply(problem.filter(Penalty::smooth, problem.sure_lambda(Penalty::smooth)));
  };
}

}  // namespace skysharp::methods
