#include "methods/model.hpp"

#include <fmt/format.h>

#include "methods/method.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::methods {

nn::Architecture Model::architecture() const {
  const std::optional<Preprocessing>& known = find_method(method).preprocessing;
  if (!known) throw InputError(method + " uses no model");
  const Preprocessing& steps = *known;
  nn::Architecture network = nn::build(design, steps.inputs.back(), steps.outputs);
  if (Index{network.granularity()} * steps.fold > kWindowGranularity) {
    throw InputError("the network has too many levels for " + method);
  }
  return network;
}

void Model::migrate(std::int64_t version) {
  const nn::Block first = architecture().layers.front().weights;
  const std::vector<int>& inputs = find_method(method).preprocessing->inputs;
  if (version < 1 || version > std::ssize(inputs)) {
    throw InputError(fmt::format(
        "was trained for version {} of {}'s preprocessing, and this skysharp has version {}",
        version, method, inputs.size()));
  }
  const std::size_t known = static_cast<std::size_t>(inputs[version - 1]) * first.cols;
  const std::size_t all = static_cast<std::size_t>(inputs.back()) * first.cols;
  for (std::size_t tap = 0; tap < first.size() && tap + known <= parameters.size(); tap += all)
    parameters.insert(parameters.begin() + static_cast<Index>(tap + known), all - known, 0);
}

}  // namespace skysharp::methods
