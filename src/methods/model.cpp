#include "skysharp/methods/model.hpp"

#include "skysharp/core/error.hpp"
#include "skysharp/methods/encoding.hpp"

namespace skysharp::methods {

nn::Architecture Model::architecture() const {
  const Preprocessing& steps = find_preprocessing(preprocessing);
  nn::Architecture network = nn::build(design, steps.channels, steps.channels);
  if (Index{network.granularity()} * steps.fold > kWindowGranularity) {
    throw InputError("the network has too many levels for " + preprocessing);
  }
  return network;
}

}  // namespace skysharp::methods
