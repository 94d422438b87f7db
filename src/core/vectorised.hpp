#pragma once

/// Compiles a function of plain loops for each width of vector, and picks one when the program
/// starts. Eigen's expressions stay at the width that every CPU has. Clang only checks this code.
#if defined(__x86_64__) && !defined(__clang__)
#define SKYSHARP_VECTORISED \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define SKYSHARP_VECTORISED
#endif

namespace skysharp {

/// These compile to one vector instruction; std::max and std::min, which take references, may not.
inline float larger(float a, float b) { return a > b ? a : b; }
inline float smaller(float a, float b) { return a < b ? a : b; }

}  // namespace skysharp
