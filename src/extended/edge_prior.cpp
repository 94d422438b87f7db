#include "extended/edge_prior.hpp"

namespace skysharp::extended {
namespace {

/// With this weight on its twist, a square's squared gradient is the mean of those that one-sided
/// differences give.
constexpr float kTwist = 2;

/// The orthonormal differences of a square of four pixels.
struct Square {
  Square(const float* upper, const float* lower, Index col)
      : across(0.5F * (upper[col + 1] - upper[col] + lower[col + 1] - lower[col])),
        down(0.5F * (lower[col] - upper[col] + lower[col + 1] - upper[col + 1])),
        twist(0.5F * (upper[col] - upper[col + 1] - lower[col] + lower[col + 1])) {}

  float across;
  float down;
  float twist;
};

struct Metric {
  const float* xx;
  const float* xy;
  const float* yy;
};

/// The penalty's derivatives by the differences of a row of squares. Each line starts one column
/// early, with the square that is absent.
using Forces = Eigen::Array<float, 3, Eigen::Dynamic, Eigen::RowMajor>;

SKYSHARP_VECTORISED void find_forces(const float* upper, const float* lower, Metric metric,
                                     float mu, float delta, Forces& forces) {
  float* const across = &forces(0, 1);
  float* const down = &forces(1, 1);
  float* const twist = &forces(2, 1);
  const Index squares = forces.cols() - 2;
#pragma omp simd
  for (Index col = 0; col < squares; ++col) {
    const Square square(upper, lower, col);
    const float x = metric.xx[col] * square.across + metric.xy[col] * square.down;
    const float y = metric.xy[col] * square.across + metric.yy[col] * square.down;
    const float t = kTwist * square.twist;
    const float size = std::sqrt(larger(x * square.across + y * square.down + t * square.twist, 0));
    const float scale = 0.5F * mu * delta / (delta + size);
    across[col] = scale * x;
    down[col] = scale * y;
    twist[col] = scale * t;
  }
}

SKYSHARP_VECTORISED void add_forces(const Forces& above, const Forces& below, float* gradient) {
  const Index cols = above.cols() - 1;
#pragma omp simd
  for (Index left = 0; left < cols; ++left) {
    const Index right = left + 1;
    gradient[left] += above(0, left) + below(0, left) - above(0, right) - below(0, right) +
                      above(1, left) + above(1, right) - below(1, left) - below(1, right) +
                      above(2, left) - above(2, right) - below(2, left) + below(2, right);
  }
}

}  // namespace

void EdgePrior::steer(const Image& guide, float noise) {
  // The structure tensor: the local mean of the gradient's outer product.
  const Halo rows = grid_.halo(guide, 1);
  for (Image* part : {&xx_, &xy_, &yy_}) part->setZero(guide.rows(), guide.cols());
  grid_.each_row([&](Index row) {
    for (Index col = 0; col + 1 < guide.cols(); ++col) {
      const Square square(rows.row(row), rows.row(row + 1), col);
      xx_(row, col) = square.across * square.across;
      xy_(row, col) = square.across * square.down;
      yy_(row, col) = square.down * square.down;
    }
  });
  for (Image* part : {&xx_, &xy_, &yy_}) {
    for (int plane = 0; plane < 3; ++plane) *part = grid_.filter(*part, Separable::spline(plane));
  }
  // The metric is 1 across the structure, and up to 1 + kStiffening along it.
  constexpr float kStiffening = 16;
  grid_.each([&, floor = 0.1F * noise * noise](Index i) {
    const float difference = xx_(i) - yy_(i);
    const float gap = std::sqrt(difference * difference + 4 * xy_(i) * xy_(i)) + 1e-12F;
    const float coherence = gap / (xx_(i) + yy_(i) + floor);
    const float half_extra = 0.5F * kStiffening * coherence * coherence;
    xx_(i) = 1 + half_extra * (1 - difference / gap);
    yy_(i) = 1 + half_extra * (1 + difference / gap);
    xy_(i) *= -2 * half_extra / gap;
  });
  steered_ = true;
}

void EdgePrior::add_gradient(const Image& object, Image& gradient) const {
  const Halo rows = grid_.halo(object, 1);
  const Index cols = object.cols();
  const Index reach = steered_ ? 1 : 0;
  const std::array metric{grid_.halo(xx_, reach), grid_.halo(xy_, reach), grid_.halo(yy_, reach)};
  const Eigen::ArrayXf ones = Eigen::ArrayXf::Ones(cols);
  const Eigen::ArrayXf zeros = Eigen::ArrayXf::Zero(cols);
  grid_.in_parallel(object.rows() / Grid::kStrip, [&](Index strip) {
    Forces above = Forces::Zero(3, cols + 1);
    Forces below = above;
    const Index top = strip * Grid::kStrip;
    for (Index row = top - 1; row < top + Grid::kStrip; ++row) {
      above.swap(below);
      find_forces(rows.row(row), rows.row(row + 1),
                  steered_ ? Metric{metric[0].row(row), metric[1].row(row), metric[2].row(row)}
                           : Metric{ones.data(), zeros.data(), ones.data()},
                  mu, delta, below);
      if (row >= top) add_forces(above, below, &gradient(row, 0));
    }
  });
}

void EdgePrior::add_curvature(Image& bound) const {
  // A pixel lies in four squares, each of which is no stiffer than its metric's largest eigenvalue.
  if (!steered_) return grid_.each([&](Index i) { bound(i) += 4 * mu * kTwist; });
  const Image stiffest = grid_.map([&](Index i) { return larger(xx_(i) + yy_(i), kTwist); });
  const Halo rows = grid_.halo(stiffest, 1);
  const Index cols = bound.cols();
  grid_.each_row([&](Index row) {
    for (const Index square_row : {row - 1, row}) {
      const Eigen::Map<const Eigen::Array<float, 1, Eigen::Dynamic>> line(rows.row(square_row),
                                                                          cols);
      bound.row(row) += mu * line;
      bound.row(row).tail(cols - 1) += mu * line.head(cols - 1);
    }
  });
}

}  // namespace skysharp::extended
