#pragma once

/// Compiles a function of plain loops for each width of vector, and picks one when the program
/// starts. Eigen's expressions stay at the width that every CPU has. Clang 14 ignores it on a
/// function that was declared before without it, so keep such functions out of headers.
#if defined(__x86_64__) && !defined(__clang__)
#define SKYSHARP_VECTORISED \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#elif defined(__x86_64__)
// Clang 14 accepts "arch=" too, but then picks the default on an AMD EPYC; and it refuses flatten.
// ThreadSanitizer crashes in the code that picks, which runs before it has started.
#if __has_attribute(target_clones) && !__has_feature(thread_sanitizer)
#define SKYSHARP_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
#endif
#ifndef SKYSHARP_VECTORISED
#define SKYSHARP_VECTORISED
#endif

/// The same for a template, which Clang cannot clone.
#if defined(__clang__)
#define SKYSHARP_VECTORISED_TEMPLATE
#else
#define SKYSHARP_VECTORISED_TEMPLATE SKYSHARP_VECTORISED
#endif

namespace skysharp {

/// These compile to one vector instruction; std::max and std::min, which take references, may not.
inline float larger(float a, float b) { return a > b ? a : b; }
inline float smaller(float a, float b) { return a < b ? a : b; }

}  // namespace skysharp
