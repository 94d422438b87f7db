// Maps of what varies slowly over a tile, with one value for each cell of it.

#pragma once

#include "skysharp/core/image.hpp"

namespace skysharp::prepare {

/// Applies `summarise` to each cell, of about `side` values a side.
template <class Summarise>
Image for_cells(const Box& whole, Index side, Summarise summarise) {
  Image cells(std::max<Index>(whole.rows / side, 1), std::max<Index>(whole.cols / side, 1));
  for (Index row = 0; row < cells.rows(); ++row) {
    for (Index col = 0; col < cells.cols(); ++col) {
      const Index top = row * whole.rows / cells.rows();
      const Index left = col * whole.cols / cells.cols();
      cells(row, col) = summarise(Box{top, left, (row + 1) * whole.rows / cells.rows() - top,
                                      (col + 1) * whole.cols / cells.cols() - left});
    }
  }
  return cells;
}

/// Bilinear between the cells' centres, and beyond them.
Image stretched(const Image& cells, const Box& size);

/// Over 3 x 3 cells. The filter shrinks at the edges to stay symmetric, so that a slope passes
/// unchanged.
Image median_filtered(const Image& levels);

}  // namespace skysharp::prepare
