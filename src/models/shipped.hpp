#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace skysharp::models {

/// The bytes of models/METHOD.h5, which are built in, so that neither the program nor a user of the
/// library has to find them. Empty if there is no such file.
std::span<const std::byte> shipped(std::string_view method);

}  // namespace skysharp::models
