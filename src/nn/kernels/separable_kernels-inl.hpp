// Depthwise and pointwise convolutions. Included by kernels.cpp alone.

HWY_BEFORE_NAMESPACE();
namespace skysharp::nn::HWY_NAMESPACE {

template <std::size_t kRows>
using Column = std::array<Vector, kRows>;

/// Slides a filter of three taps along each of kRows rows. The second row's sums start at `bias`.
template <std::size_t kRows, class Read, class Write>
HWY_INLINE void slide(const std::array<Group, 3 * kRows>& filters, int lane, Vector bias,
                      const Column<kRows>& before, const Column<kRows>& after, int pixels,
                      Read read, Write write) {
  Vector w[3 * kRows];
  SKYSHARP_UNROLL for (std::size_t i = 0; i < 3 * kRows; ++i) w[i] = load(&filters[i][lane]);
  Column<kRows> started SKYSHARP_UNSET;
  Column<kRows> half_done SKYSHARP_UNSET;
  SKYSHARP_UNROLL for (std::size_t row = 0; row < kRows; ++row) {
    started[row] = half_done[row] = zero();
  }
  const auto step = [&](const Column<kRows>& x) HWY_ATTR {
    Column<kRows> done SKYSHARP_UNSET;
    SKYSHARP_UNROLL for (std::size_t row = 0; row < kRows; ++row) {
      done[row] = hn::MulAdd(x[row], w[3 * row + 2], half_done[row]);
      half_done[row] = hn::MulAdd(x[row], w[3 * row + 1], started[row]);
      started[row] = row == 1 ? hn::MulAdd(x[row], w[3 * row], bias) : x[row] * w[3 * row];
    }
    return done;
  };
  step(before);
  step(read(0));
  for (int p = 1; p < pixels; ++p) write(p - 1, step(read(p)));
  write(pixels - 1, step(after));
}

inline void depthwise(const RowTriple& x, const Filters& filters, int channels, Target y,
                      int pixels, Source upcoming) {
  const RowTriple rows = x;
  const Column<3> zeros{zero(), zero(), zero()};
  for (int c = 0; c < channels; c += kLanes) {
    slide<3>(
        filters, c, zero(), zeros, zeros, pixels,
        [&](std::ptrdiff_t p) HWY_ATTR {
          const std::ptrdiff_t at = p * kGroup + c;
          return Column<3>{load(rows[0] + at), load(rows[1] + at), load(rows[2] + at)};
        },
        [&](int p, const Column<3>& done) HWY_ATTR {
          store(done[0] + done[1] + done[2], y[p] + c);
          __builtin_prefetch(upcoming[p] + c + kLanes - 1);
        });
  }
}

inline void depthwise_filter_gradient(const RowTriple& x, const float* dy, int channels,
                                      Filters& gradient, int pixels) {
  for (int c = 0; c < channels; c += kLanes) {
    Vector sums[9];
    SKYSHARP_UNROLL for (Vector& sum : sums) sum = zero();
    for (std::ptrdiff_t p = 0; p < pixels; ++p) {
      const Vector factor = load(dy + p * kGroup + c);
      SKYSHARP_UNROLL for (int tap = 0; tap < 9; ++tap) {
        sums[tap] =
            hn::MulAdd(factor, load(x[tap / 3] + (p + tap % 3 - 1) * kGroup + c), sums[tap]);
      }
    }
    SKYSHARP_UNROLL for (int tap = 0; tap < 9; ++tap) {
      store(load(&gradient[tap][c]) + sums[tap], &gradient[tap][c]);
    }
  }
}

/// How depthwise results are kept for the pointwise product: kPacked channels to 32 bits.
struct AsF32 {
  static constexpr int kPacked = 1;
  static HWY_INLINE void keep(const Column<2>& rows, float* to) {
    store(rows[0], to);
    store(rows[1], to + kGroup);
  }
  static HWY_INLINE void multiply_add(const float& x, Vector weights, Vector& sum) {
    sum = hn::MulAdd(splat(x), weights, sum);
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
/// In assembly, since Highway 1.0 has no target for AVX-512 BF16.
struct AsBf16 {
  static constexpr int kPacked = 2;
  static HWY_INLINE void keep(const Column<2>& rows, float* to) {
    Vector both;
    asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both.raw) : "v"(rows[0].raw), "v"(rows[1].raw));
    store(both, to);
  }
  static HWY_INLINE void multiply_add(const float& pair, Vector weights, Vector& sum) {
    asm("vdpbf16ps %2%{1to16%}, %1, %0" : "+v"(sum.raw) : "v"(weights.raw), "m"(pair));
  }
};
#else
using AsBf16 = AsF32;
#endif

/// Down the rows this is Winograd's F(2, 3), which needs two thirds of the multiplications.
template <class Kept, bool kBoundedAbove>
HWY_INLINE void filter_two_rows(const std::array<Source, 4> x, const Stencil& stencil,
                                const Strip strip, float* filtered) {
  for (int c = 0; c < stencil.channels; c += kLanes) {
    const Vector low = load(&stencil.low[c]);
    const Vector high = load(&stencil.high[c]);
    const auto read = [&](int p) HWY_ATTR {
      Column<4> d SKYSHARP_UNSET;
      SKYSHARP_UNROLL for (int row = 0; row < 4; ++row) {
        d[row] = hn::Max(load(x[row][p] + c), low);
        if constexpr (kBoundedAbove) d[row] = hn::Min(d[row], high);
      }
      return Column<4>{d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    };
    const Vector padding = load(&stencil.padding[c]);
    const Column<4> outside{zero(), padding + padding, zero(), zero()};
    slide<4>(stencil.filters, c, load(&stencil.bias[c]), strip.at_left ? outside : read(-1),
             strip.at_right ? outside : read(strip.pixels), strip.pixels, read,
             [&](std::ptrdiff_t p, const Column<4>& m) HWY_ATTR {
               Kept::keep({m[0] + m[1] + m[2], m[1] - m[2] - m[3]},
                          filtered + p * (2 * kGroup / Kept::kPacked) + c);
             });
  }
}

template <class Kept>
void clamped_depthwise(const std::array<Source, 4>& x, const Stencil& stencil, const Strip& strip,
                       float* filtered) {
  if (stencil.bounded_above) return filter_two_rows<Kept, true>(x, stencil, strip, filtered);
  filter_two_rows<Kept, false>(x, stencil, strip, filtered);
}

template <class Kept, int kPixels>
HWY_INLINE void pointwise_block(const Pointwise& product, std::ptrdiff_t first, int count) {
  constexpr int kVectors = (kGrowth + kLanes - 1) / kLanes;
  constexpr std::ptrdiff_t kWords = kGroup / Kept::kPacked;
  Vector sums[2 * kPixels][kVectors];
  SKYSHARP_UNROLL for (auto& pixel : sums) {
    SKYSHARP_UNROLL for (Vector& sum : pixel) sum = zero();
  }
  const float* weights = product.weights;
  for (std::size_t g = 0; g < product.stencils.size(); ++g) {
    const float* x = product.filtered[static_cast<std::ptrdiff_t>(g)] + 2 * kWords * first;
    for (int left = product.stencils[g].channels; left > 0; left -= Kept::kPacked) {
      SKYSHARP_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector w = load(weights + v * kLanes);
        SKYSHARP_UNROLL for (int i = 0; i < 2 * kPixels; ++i) {
          Kept::multiply_add(x[i * kWords], w, sums[i][v]);
        }
      }
      ++x;
      weights += kGroup;
    }
  }
  const std::array<Target, 2> y = product.y;
  SKYSHARP_UNROLL for (int i = 0; i < 2 * kPixels; ++i) {
    if (i / 2 >= count) break;
    SKYSHARP_UNROLL for (int v = 0; v < kVectors; ++v) {
      store_first(kGrowth - v * kLanes, sums[i][v], y[i % 2][first + i / 2] + v * kLanes);
    }
  }
}

template <class Kept>
void pointwise(const Pointwise& product) {
  constexpr int kMany = kLanes == kGroup ? 12 : 3;
  constexpr int kFew = kMany / 3;
  int p = 0;
  for (; p + kMany <= product.pixels; p += kMany) pointwise_block<Kept, kMany>(product, p, kMany);
  for (; p < product.pixels; p += kFew) pointwise_block<Kept, kFew>(product, p, product.pixels - p);
}

template <class Kept>
inline constexpr SeparableKernels kSeparableKernels{Kept::kPacked, clamped_depthwise<Kept>,
                                                    pointwise<Kept>};

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
