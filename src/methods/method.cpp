#include "skysharp/methods/method.hpp"

#include <array>

#include "skysharp/core/error.hpp"

namespace skysharp::methods {

std::span<const Method> all_methods() {
  static constexpr std::array kMethods{
      Method{.name = "sharpnet", .make_restorer = make_sharpnet_restorer, .uses_model = true},
      Method{.name = "tikhonet",
             .make_restorer = make_tikhonet_restorer,
             .uses_model = true,
             .covers_stamp = true},
      Method{.name = "admmnet",
             .make_restorer = make_admmnet_restorer,
             .uses_model = true,
             .needs_f32 = true},
      Method{.name = "sparse", .make_restorer = make_sparse_restorer},
      Method{.name = "lowrank", .make_restorer = make_low_rank_restorer, .in_groups = true},
      Method{.name = "tikhonov", .make_restorer = make_tikhonov_restorer},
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
