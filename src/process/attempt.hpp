#pragma once

#include "methods/method.hpp"

namespace skysharp::process {

/// One run of a method on a window.
struct Attempt {
  /// The result is multiplied by `support`, unless that is empty.
  Attempt(const methods::Restorer& restorer, std::unique_ptr<const Likelihood> data,
          const Image& support);

  std::unique_ptr<const Likelihood> likelihood;
  math::Solution solution;
  Fit fit;
  /// Over 1 if no sky could look so: it has much negative light, beyond what the noise
  /// explains, or far more fine structure than the data allow.
  float strain;
};

/// The last defence against invented structure. An attempt with too much strain is made again, with
/// more and more caution. Returns the first that is sound, or else the least strained.
Attempt made_sound(Attempt attempt, const methods::Restorer& restorer, const Image& support);

}  // namespace skysharp::process
