// The vector loops that oneDNN does not cover, compiled for each instruction set.
//
// A loop over channels runs in whole vectors, so unless it says otherwise it may read and write
// up to kGroup - 1 floats past its last channel. What it adds to them is zero.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace skysharp::nn {

/// The channels that are processed together: a cache line, and the widest vector.
inline constexpr int kGroup = 16;
using Group = std::array<float, kGroup>;

/// Winograd's F(4x4, 3x3) turns a 6x6 input tile into a 4x4 output tile.
inline constexpr int kTileOut = 4;
inline constexpr int kTileIn = 6;
inline constexpr int kTilePoints = kTileIn * kTileIn;

/// Pixels, or rows of a matrix, that start `stride` floats apart.
template <class Value>
struct Strided {
  Value* data;
  std::ptrdiff_t stride;

  Value* operator[](std::ptrdiff_t index) const { return data + index * stride; }
};
using Source = Strided<const float>;
using Target = Strided<float>;

inline Source readable(Target pixels) { return {pixels.data, pixels.stride}; }

/// c = a b, or c += a b, where b and c have kGroup columns.
struct Product {
  Source a;
  std::ptrdiff_t a_step;  ///< between a's columns: 1, unless it is transposed
  Source b;
  Target c;
  int rows;
  int depth;
  bool accumulate;
};

/// x -> scale x + shift for up to kGroup channels; both are zero beyond them.
struct Affine {
  Group scale{};
  Group shift{};
  int channels = 0;
};

/// Sums over pixels of some quantity, and of that quantity times the input x.
struct Sums {
  Group plain{};
  Group times_x{};
};

/// Three consecutive rows of one group, each with a pixel of zeros before and after it.
using RowTriple = std::array<const float*, 3>;
using Filters = std::array<Group, 9>;

/// A tile's pixels within an image. Those outside `[first, last)` on either axis do not exist.
struct Tile {
  float* corner;
  std::ptrdiff_t row_stride;
  int channels;
  int first_row, last_row;
  int first_col, last_col;
};

/// What follows a convolution's sum.
struct Epilogue {
  const float* bias = nullptr;
  bool relu = false;
  bool accumulate = false;
};

struct Kernels {
  void (*multiply)(const Product& product);
  /// y += x, and nothing beyond `count`.
  void (*add)(const float* x, float* y, std::ptrdiff_t count);
  /// Zeroes the gradient where a ReLU's output is zero.
  void (*rectify_backward)(const float* output, float* gradient, std::ptrdiff_t count);

  /// Rounds to the nearest bf16, which is the upper half of a float; and the reverse.
  void (*narrow)(const float* x, std::uint16_t* y, std::ptrdiff_t count);
  void (*widen)(const std::uint16_t* x, float* y, std::ptrdiff_t count);

  /// y = ReLU(affine(x)).
  void (*activate)(Source x, const Affine& affine, Target y, int pixels);
  /// Adds that function's gradient to dx, and sums the gradient at the ReLU's input.
  void (*activate_backward)(Source x, const Affine& affine, Source dy, Target dx, Sums& sums,
                            int pixels);
  /// y += affine(x).
  void (*add_affine)(Source x, const Affine& affine, Target y, int pixels);
  /// Sums x itself.
  void (*sum_moments)(Source x, int channels, Sums& sums, int pixels);

  /// Meanwhile it prefetches `upcoming`, since it has the arithmetic to hide the wait.
  void (*depthwise)(const RowTriple& x, const Filters& filters, int channels, Target y, int pixels,
                    Source upcoming);
  void (*depthwise_filter_gradient)(const RowTriple& x, const float* dy, int channels,
                                    Filters& gradient, int pixels);

  /// y = scale (x0 + x1 + x2 + x3), then the epilogue's bias and ReLU. It needs at least kGroup
  /// channels, and touches nothing beyond them.
  void (*sum_of_four)(const std::array<Source, 4>& x, float scale, const Epilogue& epilogue,
                      int channels, Target y, int pixels);
  /// y = x0 + scale x1, and nothing beyond `channels`.
  void (*scaled_sum)(Source x0, Source x1, float scale, int channels, Target y, int pixels);

  /// Each writes or reads the kTilePoints channel vectors of `points`.
  void (*winograd_input)(const Tile& tile, Target points);
  void (*winograd_output)(Source points, const Epilogue& epilogue, const Tile& tile);
  void (*winograd_output_adjoint)(const Tile& tile, Target points);
};

/// The kernels for the best instruction set of this CPU.
const Kernels& kernels();

}  // namespace skysharp::nn
