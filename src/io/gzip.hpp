#pragma once

#include <string>
#include <string_view>

#include "core/options.hpp"

namespace skysharp::io {

bool is_gzip(const Path& file);

/// Unpacks the whole file, or if `enough` is given, until that holds for what it has. An InputError
/// gives the cause alone, without the file's name.
std::string gunzip(const Path& file, bool (*enough)(std::string_view start) = nullptr);

}  // namespace skysharp::io
