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

/// Rows of a product held in registers at once: enough sums to hide the latency of an FMA.
inline constexpr int kRegisterRows = std::clamp(12 / kVectorsInGroup, 1, 8);

template <int kRows>
HWY_INLINE void multiply_rows(const Product& product, int first) {
  Vector sums[kRows][kVectorsInGroup];
  SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
    SKYSHARP_UNROLL for (int v = 0; v < kVectorsInGroup; ++v) {
      sums[row][v] = product.accumulate ? load(product.c[first + row] + v * kLanes) : zero();
    }
  }
  const float* a = product.a[first];
  const float* b = product.b.data;
  for (int k = product.depth; k > 0; --k, a += product.a_step, b += product.b.stride) {
    SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
      const Vector factor = splat(a[row * product.a.stride]);
      SKYSHARP_UNROLL for (int v = 0; v < kVectorsInGroup; ++v) {
        sums[row][v] = hn::MulAdd(factor, load(b + v * kLanes), sums[row][v]);
      }
    }
  }
  const Target c = product.c;
  SKYSHARP_UNROLL for (int row = 0; row < kRows; ++row) {
    SKYSHARP_UNROLL for (int v = 0; v < kVectorsInGroup; ++v) {
      store(sums[row][v], c[first + row] + v * kLanes);
    }
  }
}

/// Takes kRows at a time for as long as that leaves no short, latency-bound block at the end.
template <int kRows>
HWY_INLINE void multiply_from(const Product& product, int first) {
  for (; product.rows - first >= kRows; first += kRows) {
    const int after = product.rows - first - kRows;
    if (after > 0 && after + 2 < kRows) break;
    multiply_rows<kRows>(product, first);
  }
  if constexpr (kRows > 1) {
    if (first < product.rows) multiply_from<kRows - 1>(product, first);
  }
}

inline void multiply(const Product& product) { multiply_from<kRegisterRows>(product, 0); }

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
