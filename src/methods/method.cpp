#include "skysharp/methods/method.hpp"

#include <array>

#include "skysharp/core/error.hpp"

namespace skysharp::methods {

std::span<const Method> all_methods() {
  static constexpr std::array kMethods{
      Method{"sharpnet", /*uses_model=*/true, /*covers_stamp=*/false, make_sharpnet_restorer},
      Method{"tikhonet", /*uses_model=*/true, /*covers_stamp=*/true, make_network_restorer},
      Method{"tikhonov", /*uses_model=*/false, /*covers_stamp=*/false, make_tikhonov_restorer},
  };
  return kMethods;
}

const Method& find_method(const std::string& name) {
  for (const Method& method : all_methods()) {
    if (name == method.name) return method;
  }
  throw InputError("there is no method '" + name + "'");
}

}  // namespace skysharp::methods
