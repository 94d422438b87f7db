#include "nn/kernels/kernels.hpp"

#include <algorithm>
#include <bit>

#include "nn/engine.hpp"

// Vectors in arrays stay in registers only if their loops are unrolled.
#define SKYSHARP_UNROLL _Pragma("GCC unroll 24")

// Follows the name of an array of vectors that is filled later. GCC cannot inline a NEON vector's
// constructor into std::array's, which braces bypass; on x86 they would write zeros.
#if defined(__aarch64__)
#define SKYSHARP_UNSET \
  {                    \
  }
#else
#define SKYSHARP_UNSET
#endif

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

#include "nn/kernels/matrix_kernels-inl.hpp"
#include "nn/kernels/pixel_kernels-inl.hpp"
#include "nn/kernels/separable_kernels-inl.hpp"
#include "nn/kernels/winograd_kernels-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace skysharp::nn::HWY_NAMESPACE {

const Kernels* table() {
  static constexpr Kernels kTable{
      .multiply = multiply,
      .project = project,
      .add = add,
      .rectify_backward = rectify_backward,
      .narrow = narrow,
      .widen = widen,
      .activate = activate,
      .activate_and_pool = activate_and_pool,
      .activate_backward = activate_backward,
      .add_affine = add_affine,
      .sum_moments = sum_moments,
      .depthwise = depthwise,
      .depthwise_filter_gradient = depthwise_filter_gradient,
      .separable_f32 = kSeparableKernels<AsF32>,
      .separable_bf16 = kSeparableKernels<AsBf16>,
      .sum_of_four = sum_of_four,
      .scaled_sum = scaled_sum,
      .winograd_input = winograd_input,
      .winograd_output = winograd_output,
      .winograd_output_adjoint = winograd_output_adjoint,
  };
  return &kTable;
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skysharp::nn {

HWY_EXPORT(table);
HWY_EXPORT(target_name);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

std::string instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace skysharp::nn
#endif
