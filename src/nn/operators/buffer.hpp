#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include <sys/mman.h>

#include "nn/kernels/kernels.hpp"

namespace skysharp::nn {

/// Floats that start on a cache line, with room after them for the kernels to overrun.
class Buffer {
 public:
  /// Keeps its memory when it shrinks. The values are finite, and otherwise unspecified.
  void resize(std::ptrdiff_t size) {
    if (size + kGroup > capacity_) allocate(size + kGroup);
  }
  void zero(std::ptrdiff_t size) {
    resize(size);
    std::fill_n(data(), size, 0.F);
  }
  [[nodiscard]] float* data() const { return data_.get(); }

 private:
  /// Large buffers ask for huge pages, which saves a tenth of XDense's time in TLB misses.
  void allocate(std::size_t size) {
    constexpr std::size_t kHugePage = 2 << 20;
    const std::size_t alignment = size * sizeof(float) > kHugePage / 4 ? kHugePage : sizeof(Group);
    const std::size_t bytes = (size * sizeof(float) + alignment - 1) / alignment * alignment;
    capacity_ = 0;
    data_.reset();
    data_.reset(static_cast<float*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
    if (alignment == kHugePage) madvise(data(), bytes, MADV_HUGEPAGE);
    capacity_ = static_cast<std::ptrdiff_t>(bytes / sizeof(float));
    std::fill_n(data(), capacity_, 0.F);
  }

  std::unique_ptr<float, decltype(&std::free)> data_{nullptr, &std::free};
  std::ptrdiff_t capacity_ = 0;
};

}  // namespace skysharp::nn
