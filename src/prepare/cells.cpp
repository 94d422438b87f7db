#include "prepare/cells.hpp"

#include "math/statistics.hpp"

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

Image median_filtered(const Image& levels) {
  Image filtered(levels.rows(), levels.cols());
  for (Index row = 0; row < levels.rows(); ++row) {
    for (Index col = 0; col < levels.cols(); ++col) {
      const Index rows = row == 0 || row + 1 == levels.rows() ? 1 : 3;
      const Index cols = col == 0 || col + 1 == levels.cols() ? 1 : 3;
      filtered(row, col) = math::median(crop(levels, Box::around(row, col, rows, cols)));
    }
  }
  return filtered;
}

}  // namespace skysharp::prepare
