// The vector loops that oneDNN does not cover, compiled for each instruction set.
//
// A loop over channels runs in whole vectors, so unless it says otherwise it may read and write
// up to kGroup - 1 floats past its last channel. What it adds to them is zero. Channels come in
// multiples of 4.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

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

/// c = a b, or c += a b, where b and c have `groups` times kGroup columns.
struct Product {
  Source a;
  std::ptrdiff_t a_step;  ///< between a's columns: 1, unless it is transposed
  Source b;
  Target c;
  int rows;
  int depth;
  bool accumulate;
  int groups = 1;
};

/// x -> scale x + shift for up to kGroup channels; both are zero beyond them.
struct Affine {
  Group scale{};
  Group shift{};
  int channels = 0;
  bool swish = false;  ///< the activation that follows, if not ReLU
};

/// Sums over pixels of some quantity, and of that quantity times the input x.
struct Sums {
  Group plain{};
  Group times_x{};
};

/// Three consecutive rows of one group, each with a pixel of zeros before and after it.
using RowTriple = std::array<const float*, 3>;
using Filters = std::array<Group, 9>;

/// A group's depthwise filters, which see inputs clamped to [low, high], and add a bias.
struct Stencil {
  std::array<Group, 12> filters{};  ///< after the transform of F(2, 3) down the rows
  Group bias{};
  Group low{};
  Group high{};
  Group padding{};  ///< the input outside the image
  int channels = 0;
  bool bounded_above = false;
};

/// Some columns of two rows.
struct Strip {
  int pixels;
  bool at_left;
  bool at_right;
};

struct Pointwise {
  Source filtered;  ///< by group, as `clamped_depthwise` left it
  std::span<const Stencil> stencils;
  const float* weights;  ///< kGroup words for each word of a pixel's channels
  std::array<Target, 2> y;
  int pixels;
};

/// The forward pass of a separable layer, two rows at a time.
struct SeparableKernels {
  int packed;  ///< the channels in each 32-bit word of the pointwise product's operands
  /// From four rows. `filtered` needs 2 kGroup words for each pixel, and 4 pixels more.
  void (*clamped_depthwise)(const std::array<Source, 4>& x, const Stencil& stencil,
                            const Strip& strip, float* filtered);
  /// Writes kGrowth channels, and nothing beyond them.
  void (*pointwise)(const Pointwise& product);
};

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
  /// y = x weights + bias for one output channel.
  void (*project)(Source x, const float* weights, int channels, float bias, float* y,
                  std::ptrdiff_t pixels);
  /// y += x, and nothing beyond `count`.
  void (*add)(const float* x, float* y, std::ptrdiff_t count);
  /// Zeroes the gradient where a ReLU's output is zero.
  void (*rectify_backward)(const float* output, float* gradient, std::ptrdiff_t count);

  /// Rounds to the nearest bf16, which is the upper half of a float; and the reverse.
  void (*narrow)(const float* x, std::uint16_t* y, std::ptrdiff_t count);
  void (*widen)(const std::uint16_t* x, float* y, std::ptrdiff_t count);

  /// y = activation(affine(x)), and nothing beyond the channels.
  void (*activate)(Source x, const Affine& affine, Target y, int pixels);
  /// The same, averaged over 2x2 pixels.
  void (*activate_and_pool)(Source upper, Source lower, const Affine& affine, Target y, int pixels);
  /// Adds that function's gradient to dx, and sums the gradient at the activation's input.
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

  SeparableKernels separable_f32;
  SeparableKernels separable_bf16;  ///< only for a CPU that has bf16 instructions

  /// y = scale (x0 + x1 + x2 + x3), then the epilogue's bias and ReLU, and nothing beyond
  /// `channels`.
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
