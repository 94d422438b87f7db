#include "prepare/cells.hpp"

namespace skysharp::prepare {
namespace {

/// Row i of the result is linear between the two rows of `cells` whose centres are nearest.
Image stretch_rows(const Image& cells, Index count) {
  Image result(count, cells.cols());
  for (Index i = 0; i < count; ++i) {
    const float position = (static_cast<float>(i) + 0.5F) * static_cast<float>(cells.rows()) /
                               static_cast<float>(count) -
                           0.5F;
    const Index first =
        std::max<Index>(std::min(static_cast<Index>(position), cells.rows() - 2), 0);
    const Index second = std::min(first + 1, cells.rows() - 1);
    result.row(i) = cells.row(first) +
                    (position - static_cast<float>(first)) * (cells.row(second) - cells.row(first));
  }
  return result;
}

}  // namespace

Image stretched(const Image& cells, const Box& size) {
  return stretch_rows(stretch_rows(cells.transpose(), size.cols).transpose(), size.rows);
}

Image sums_of_nine(const Image& values) {
  const Image padded = cut(values, Box::of(values).grown(1));
  const Image down = padded.topRows(values.rows()) + padded.middleRows(1, values.rows()) +
                     padded.bottomRows(values.rows());
  return down.leftCols(values.cols()) + down.middleCols(1, values.cols()) +
         down.rightCols(values.cols());
}

}  // namespace skysharp::prepare
