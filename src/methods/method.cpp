#include "methods/method.hpp"

#include "skysharp/core/error.hpp"

/// Declares the function that describes a method, and calls it.
#define SKYSHARP_METHOD(name) \
  [] {                        \
    extern Method name();     \
    return name();            \
  }()

namespace skysharp::methods {

std::span<const Method> all_methods() {
  // clang-format off
  static const std::vector<Method> kMethods{
      SKYSHARP_METHOD(sharpnet),
      SKYSHARP_METHOD(tikhonet),
      SKYSHARP_METHOD(admmnet),
      SKYSHARP_METHOD(sparse),
      SKYSHARP_METHOD(lowrank),
      SKYSHARP_METHOD(tikhonov),
  };
  // clang-format on
  return kMethods;
}

const Method& find_method(const std::string& name) {
  for (const Method& method : all_methods()) {
    if (name == method.name) return method;
  }
  throw InputError("there is no method '" + name + "'");
}

std::vector<std::string> method_names(bool trainable_only) {
  std::vector<std::string> names;
  for (const Method& method : all_methods()) {
    if (method.preprocessing || !trainable_only) names.emplace_back(method.name);
  }
  return names;
}

}  // namespace skysharp::methods
