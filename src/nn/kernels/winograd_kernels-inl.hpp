// The tile transforms of F(4x4, 3x3), in the notation of Lavin and Gray (2016). Included by
// kernels.cpp alone.

HWY_BEFORE_NAMESPACE();
namespace skysharp::nn::HWY_NAMESPACE {

using Four = std::array<Vector, kTileOut>;
using Six = std::array<Vector, kTileIn>;

/// B^T d
HWY_INLINE Six transform_input(const Six& d) {
  const Vector even4 = hn::NegMulAdd(splat(4), d[2], d[4]);
  const Vector odd4 = hn::NegMulAdd(splat(4), d[1], d[3]);
  const Vector even = d[4] - d[2];
  const Vector odd = d[3] - d[1];
  return {hn::MulAdd(splat(4), d[0] - d[2], even),
          even4 + odd4,
          even4 - odd4,
          hn::MulAdd(splat(2), odd, even),
          hn::NegMulAdd(splat(2), odd, even),
          hn::NegMulAdd(splat(4), odd, d[5] - d[3])};
}

/// A^T m
HWY_INLINE Four transform_output(const Six& m) {
  const Vector sum1 = m[1] + m[2];
  const Vector difference1 = m[1] - m[2];
  const Vector sum2 = m[3] + m[4];
  const Vector difference2 = m[3] - m[4];
  return {m[0] + sum1 + sum2, hn::MulAdd(splat(2), difference2, difference1),
          hn::MulAdd(splat(4), sum2, sum1), hn::MulAdd(splat(8), difference2, difference1 + m[5])};
}

/// A y
HWY_INLINE Six transform_output_adjoint(const Four& y) {
  const Vector even1 = y[0] + y[2];
  const Vector odd1 = y[1] + y[3];
  const Vector even2 = hn::MulAdd(splat(4), y[2], y[0]);
  const Vector odd2 = hn::MulAdd(splat(8), y[3], y[1] + y[1]);
  return {y[0], even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, y[3]};
}

/// Transforms a kSide x kSide tile along both axes, reading zeros outside the image.
template <int kSide, auto kTransform>
HWY_INLINE void scatter_tile(const Tile tile, Target points) {
  for (int c = 0; c < tile.channels; c += kLanes) {
    std::array<Six, kSide> rows SKYSHARP_UNSET;
    for (int row = 0; row < kSide; ++row) {
      if (row < tile.first_row || row >= tile.last_row) {
        SKYSHARP_UNROLL for (Vector& point : rows[row]) point = zero();
        continue;
      }
      const Source pixels{tile.corner + row * tile.row_stride + c, tile.channels};
      std::array<Vector, kSide> line SKYSHARP_UNSET;
      SKYSHARP_UNROLL for (int col = 0; col < kSide; ++col) {
        line[col] = col >= tile.first_col && col < tile.last_col ? load(pixels[col]) : zero();
      }
      const Six transformed = kTransform(line);
      SKYSHARP_UNROLL for (int col = 0; col < kTileIn; ++col) rows[row][col] = transformed[col];
    }
    for (int col = 0; col < kTileIn; ++col) {
      std::array<Vector, kSide> line SKYSHARP_UNSET;
      SKYSHARP_UNROLL for (int row = 0; row < kSide; ++row) line[row] = rows[row][col];
      const Six transformed = kTransform(line);
      SKYSHARP_UNROLL for (int row = 0; row < kTileIn; ++row) {
        store(transformed[row], points[row * kTileIn + col] + c);
      }
    }
  }
}

inline void winograd_input(const Tile& tile, Target points) {
  scatter_tile<kTileIn, transform_input>(tile, points);
}

inline void winograd_output_adjoint(const Tile& tile, Target points) {
  scatter_tile<kTileOut, transform_output_adjoint>(tile, points);
}

inline void winograd_output(Source points, const Epilogue& epilogue, const Tile& destination) {
  const Tile tile = destination;  // Copies, which the stores below cannot alias.
  const Epilogue last_steps = epilogue;
  for (int c = 0; c < tile.channels; c += kLanes) {
    std::array<Six, kTileOut> rows SKYSHARP_UNSET;
    for (int col = 0; col < kTileIn; ++col) {
      Six line SKYSHARP_UNSET;
      SKYSHARP_UNROLL for (int row = 0; row < kTileIn; ++row) {
        line[row] = load(points[row * kTileIn + col] + c);
      }
      const Four transformed = transform_output(line);
      SKYSHARP_UNROLL for (int row = 0; row < kTileOut; ++row) rows[row][col] = transformed[row];
    }
    for (int row = 0; row < tile.last_row; ++row) {
      const Target pixels{tile.corner + row * tile.row_stride + c, tile.channels};
      const Four sums = transform_output(rows[row]);
      SKYSHARP_UNROLL for (int col = 0; col < kTileOut; ++col) {
        if (col >= tile.last_col) break;
        const Vector value = finish(sums[col], last_steps, c);
        store(last_steps.accumulate ? value + load(pixels[col]) : value, pixels[col]);
      }
    }
  }
}

}  // namespace skysharp::nn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
