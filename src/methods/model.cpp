#include "methods/model.hpp"

#include "methods/method.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::methods {

nn::Architecture Model::architecture() const {
  const std::optional<Preprocessing>& known = find_method(method).preprocessing;
  if (!known) throw InputError(method + " uses no model");
  const Preprocessing& steps = *known;
  nn::Architecture network = nn::build(design, steps.channels, steps.channels);
  if (Index{network.granularity()} * steps.fold > kWindowGranularity) {
    throw InputError("the network has too many levels for " + method);
  }
  return network;
}

}  // namespace skysharp::methods
