// Input beyond these limits is refused.

#pragma once

#include <cstdint>

namespace skysharp {

/// The side of a stamp or a PSF, in pixels.
inline constexpr std::int64_t kLargestStamp = 1024;
inline constexpr std::int64_t kSmallestStamp = 8;
/// The side of the largest window in a field, in pixels.
inline constexpr std::int64_t kLargestWindow = 256;
/// The side of an image, in pixels.
inline constexpr std::int64_t kLargestImage = 1'000'000;
/// The stamps of one cube.
inline constexpr std::int64_t kMostStamps = 1'000'000'000;
/// The pixels of all the images in one PSF model.
inline constexpr std::int64_t kLargestPsfModel = 100'000'000;
/// Of a text catalogue.
inline constexpr std::int64_t kMostColumns = 20'000;
inline constexpr std::int64_t kLongestLine = 1'000'000;

}  // namespace skysharp
