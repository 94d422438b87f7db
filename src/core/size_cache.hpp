#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "skysharp/core/numbers.hpp"

namespace skysharp {

/// The Value(rows, cols) that all threads share. Each thread keeps those that it has used, up to a
/// limit on their area. The reference lasts until the thread's next call; a copy keeps the value.
template <class Value>
const std::shared_ptr<const Value>& for_size(Index rows, Index cols) {
  constexpr Index kMostPixels = 4 << 20;
  using Size = std::pair<Index, Index>;
  thread_local std::map<Size, std::shared_ptr<const Value>> kept;
  thread_local Index pixels = 0;
  if (const auto found = kept.find({rows, cols}); found != kept.end()) return found->second;
  if (pixels > kMostPixels) {
    kept.clear();
    pixels = 0;
  }
  pixels += rows * cols;

  static std::mutex guard;
  static std::map<Size, std::weak_ptr<const Value>> shared;
  const std::lock_guard lock(guard);
  std::shared_ptr<const Value> value = shared[{rows, cols}].lock();
  if (!value) shared[{rows, cols}] = value = std::make_shared<const Value>(rows, cols);
  return kept[{rows, cols}] = std::move(value);
}

}  // namespace skysharp
