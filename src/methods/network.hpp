#pragma once

#include <memory>

#include "methods/encoding.hpp"
#include "methods/method.hpp"

namespace skysharp::methods {

/// The settings' model, ready to run on one thread.
class Network {
 public:
  explicit Network(const Settings& settings)
      : architecture_(settings.model.architecture()), engine_(architecture_, settings.precision) {
    engine_.load(settings.model.parameters);
  }
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() = default;

  Image run(const Encoding& encoding) {
    return encoding.decode(engine_.forward(encoding.input, encoding.extent()));
  }

 private:
  nn::Architecture architecture_;
  nn::Engine engine_;
};

/// Linear near zero, and a square root for large values.
Image compressed(Image image);

}  // namespace skysharp::methods
