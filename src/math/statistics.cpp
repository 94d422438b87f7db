#include "math/statistics.hpp"

#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

namespace skysharp::math {
namespace {

const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

}  // namespace

void sort(std::span<std::uint64_t> keys) {
  sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

Distribution::Distribution(const ImageView& image) : values_(image.size()) {
  for (Index row = 0; row < image.rows(); ++row) {
    for (const float value : image.row(row)) {
      if (std::isfinite(value)) values_[count_++] = value;
    }
  }
  sorter()(values_.data(), count_, hwy::SortAscending());
}

float Distribution::quantile(double fraction) const {
  if (count_ == 0) return kMissing;
  return values_[std::min(static_cast<Index>(fraction * static_cast<double>(count_)), count_ - 1)];
}

}  // namespace skysharp::math
