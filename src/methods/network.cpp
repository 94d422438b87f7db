#include <memory>

#include "skysharp/methods/encoding.hpp"
#include "skysharp/methods/method.hpp"

namespace skysharp::methods {
namespace {

struct Network {
  explicit Network(const Settings& settings)
      : preprocessing(find_preprocessing(settings.model.preprocessing)),
        architecture(settings.model.architecture()),
        engine(architecture, settings.precision) {
    engine.load(settings.model.parameters);
  }

  const Preprocessing& preprocessing;
  nn::Architecture architecture;
  nn::Engine engine;
};

}  // namespace

Restorer make_network_restorer(const Settings& settings) {
  return [network = std::make_shared<Network>(settings)](const Problem& problem) {
    const Encoding encoding = network->preprocessing.encode(problem);
    return encoding.decode(network->engine.forward(encoding.input, encoding.extent()));
  };
}

}  // namespace skysharp::methods
