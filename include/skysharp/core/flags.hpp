#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace skysharp {

/// The position of each bit in the `flags` column. Stored outputs depend on the order.
enum class Flag : std::uint8_t {
  off_image,
  no_data,
  bad_psf,
  no_noise,
  failed,
  unreadable,
  crashed,
  edge,
  masked,
  saturated,
  blended,
  cropped,
  too_large,
  out_of_range,
  no_centroid,
  no_shape,
  not_converged,
  untrusted,
};

using Flags = std::uint32_t;

constexpr Flags bit(Flag flag) { return Flags{1} << std::to_underlying(flag); }

/// The flags of an object that has no stamp and no measurements.
inline constexpr Flags kNotRestored = bit(Flag::edge) - 1;

/// The flags of an object that a later job may yet restore.
inline constexpr Flags kGaps = bit(Flag::unreadable) | bit(Flag::crashed);

/// The flags that count towards a run's rate of failures.
inline constexpr Flags kFailures =
    bit(Flag::no_data) | bit(Flag::bad_psf) | bit(Flag::no_noise) | bit(Flag::failed);

struct FlagMeaning {
  const char* name;
  const char* meaning;
};

inline constexpr std::array kFlagMeanings{
    FlagMeaning{"off_image", "not restored: the position is not on the image"},
    FlagMeaning{"no_data", "not restored: most of its pixels are missing"},
    FlagMeaning{"bad_psf", "not restored: the PSF is empty, negative or not finite"},
    FlagMeaning{"no_noise", "not restored: its pixels are constant"},
    FlagMeaning{"failed", "not restored: an unexpected error"},
    FlagMeaning{"unreadable", "not restored: its field could not be read"},
    FlagMeaning{"crashed", "not restored: its unit of work crashed the job twice"},
    FlagMeaning{"edge", "its light reaches the edge of the image"},
    FlagMeaning{"masked", "missing pixels on or around it were filled"},
    FlagMeaning{"saturated", "some of those were saturated"},
    FlagMeaning{"blended", "over 5% of the light on it belonged to neighbours"},
    FlagMeaning{"cropped", "it was measured whole, but is larger than the saved stamp"},
    FlagMeaning{"too_large", "it is larger than the largest window"},
    FlagMeaning{"out_of_range", "its SNR or PSF is outside the range that the model knows"},
    FlagMeaning{"no_centroid", "no centroid, size or shape: no clear peak of light"},
    FlagMeaning{"no_shape", "no ellipticity: it is unresolved, or KSB failed"},
    FlagMeaning{"not_converged", "an iterative method reached its limit of iterations"},
    FlagMeaning{"untrusted", "the data do not support the restoration"},
};
static_assert(kFlagMeanings.size() == std::to_underlying(Flag::untrusted) + 1);

}  // namespace skysharp
