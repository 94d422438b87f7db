#pragma once

#include <filesystem>

namespace skysharp {

using Path = std::filesystem::path;

}  // namespace skysharp
