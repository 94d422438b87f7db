// Pieces of what we tell the user.

#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace skysharp {

/// Such as "42 s", "3 min 20 s" or "5 h 07 min".
std::string duration(double seconds);

/// Such as "1 core" or "2 cores".
std::string counted(std::int64_t count, const char* noun);

/// Prints the first lines of what may be a very long list, and then how many more there are.
void print_some(std::FILE* stream, const char* prefix, const std::vector<std::string>& lines);

}  // namespace skysharp
