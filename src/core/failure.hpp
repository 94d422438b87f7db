#pragma once

#include <functional>
#include <string>

#include "skysharp/core/path.hpp"

namespace skysharp {

/// The cause, if `read` fails as it would for a damaged file; otherwise empty. A failure that names
/// no file is laid to `suspect`.
std::string failure_of(const Path& suspect, const std::function<void()>& read);

}  // namespace skysharp
