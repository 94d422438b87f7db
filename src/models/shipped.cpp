#include "models/shipped.hpp"

// The build writes shipped_models.inc, with SKYSHARP_MODEL(method, "file") for each.

#define SKYSHARP_MODEL(method, file)                                                    \
  asm(".pushsection .rodata\nskysharp_" #method "_begin:\n.incbin \"" file              \
      "\"\n"                                                                            \
      "skysharp_" #method "_end:\n.popsection");                                        \
  extern "C" [[gnu::visibility("hidden")]] const std::byte skysharp_##method##_begin[], \
      skysharp_##method##_end[];
#include "shipped_models.inc"
#undef SKYSHARP_MODEL

namespace skysharp::models {

std::span<const std::byte> shipped(std::string_view method) {
#define SKYSHARP_MODEL(name, file) \
  if (method == #name) return {skysharp_##name##_begin, skysharp_##name##_end};
#include "shipped_models.inc"
#undef SKYSHARP_MODEL
  return {};
}

}  // namespace skysharp::models
