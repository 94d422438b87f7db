#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "skysharp/core/numbers.hpp"

namespace skysharp::survey {

/// How a field's objects fall into units of work.
struct Partition {
  /// Small enough that a few hundred stamps keep several ranks busy to the end.
  static constexpr std::int64_t kRunLength = 16;

  std::int64_t objects = 0;
  /// For each unit, the objects in all earlier ones. Empty if units are runs of consecutive rows.
  std::vector<std::int64_t> starts{};

  [[nodiscard]] std::int64_t units() const {
    return starts.empty() ? divide_up(objects, kRunLength) : std::ssize(starts);
  }
  [[nodiscard]] std::int64_t start(std::int64_t unit) const {
    if (unit >= units()) return objects;
    return starts.empty() ? unit * kRunLength : starts[unit];
  }
  [[nodiscard]] std::int64_t size(std::int64_t unit) const { return start(unit + 1) - start(unit); }
  bool operator==(const Partition&) const = default;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(objects, starts);
  }
};

}  // namespace skysharp::survey
