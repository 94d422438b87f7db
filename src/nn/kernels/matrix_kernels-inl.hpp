// The vector type of all the kernels, and the matrix product. Included by kernels.cpp alone.

HWY_BEFORE_NAMESPACE();
namespace skysharp::nn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kGroup>;
using Vector = hn::Vec<Tag>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));
inline constexpr int kVectorsInGroup = kGroup / kLanes;

HWY_INLINE Vector load(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Tag(), to); }
HWY_INLINE Vector splat(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vector zero() { return hn::Zero(Tag()); }

/// Stores `count` lanes at most; it is a multiple of 4.
HWY_INLINE void store_first(int count, Vector value, float* to) {
  if (count >= kLanes) return store(value, to);
#if HWY_TARGET == HWY_AVX2  // Its masked stores are slow on AMD's CPUs.
  hn::StoreU(hn::LowerHalf(value), hn::Half<Tag>(), to);
#else
  hn::BlendedStore(value, hn::FirstN(Tag(), count), Tag(), to);
#endif
}

HWY_INLINE Vector load_first(int count, const float* from) {
  if (count >= kLanes) return load(from);
  Group padded{};
  std::copy_n(from, count, padded.begin());
  return load(padded.data());
}

/// Enough sums are held in registers to hide the latency of an FMA, even if there are few rows.
inline constexpr int kMostGroups = kLanes == kGroup ? 4 : 1;
template <int kGroups>
inline constexpr int kRegisterRows =
    std::clamp((kLanes == kGroup ? 24 : 12) / (kGroups * kVectorsInGroup), 1, 8);

template <int kRows, int kGroups>
HWY_INLINE void multiply_rows(const Product& product, int first) {
  constexpr int kVectors = kGroups * kVectorsInGroup;
  Vector sums[kRows][kVectors];
  SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
    SKYSHARP_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[row][v] = product.accumulate ? load(product.c[first + row] + v * kLanes) : zero();
    }
  }
  const float* a = product.a[first];
  const float* b = product.b.data;
  for (int k = product.depth; k > 0; --k, a += product.a_step, b += product.b.stride) {
    SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
      const Vector factor = splat(a[row * product.a.stride]);
      SKYSHARP_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = hn::MulAdd(factor, load(b + v * kLanes), sums[row][v]);
      }
    }
  }
  const Target c = product.c;
  SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
    SKYSHARP_UNROLL for (int v = 0; v < kVectors; ++v) {
      store(sums[row][v], c[first + row] + v * kLanes);
    }
  }
}

/// Takes kRows at a time for as long as that leaves no short, latency-bound block at the end.
template <int kRows, int kGroups>
HWY_INLINE void multiply_from(const Product& product, int first) {
  for (; product.rows - first >= kRows; first += kRows) {
    const int after = product.rows - first - kRows;
    if (after > 0 && after + 2 < kRows) break;
    multiply_rows<kRows, kGroups>(product, first);
  }
  if constexpr (kRows > 1) {
    if (first < product.rows) multiply_from<kRows - 1, kGroups>(product, first);
  }
}

template <int kGroups>
HWY_INLINE void multiply_groups(Product product) {
  for (; product.groups >= kGroups; product.groups -= kGroups) {
    multiply_from<kRegisterRows<kGroups>, kGroups>(product, 0);
    product.b.data += kGroups * kGroup;
    product.c.data += kGroups * kGroup;
  }
  if constexpr (kGroups > 1) multiply_groups<kGroups - 1>(product);
}

inline void multiply(const Product& product) { multiply_groups<kMostGroups>(product); }

/// `channels` is a multiple of kGroup.
inline void project(Source x, const float* weights, int channels, float bias, float* y,
                    std::ptrdiff_t pixels) {
  for (std::ptrdiff_t p = 0; p < pixels; ++p) {
    Vector sum = zero();
    for (int c = 0; c < channels; c += kLanes)
      sum = hn::MulAdd(load(x[p] + c), load(weights + c), sum);
    y[p] = hn::GetLane(hn::SumOfLanes(Tag(), sum)) + bias;
  }
}

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
