#include "shear/statistics.hpp"

#include <cmath>

#include <Eigen/LU>

#include "skysharp/core/numbers.hpp"

namespace skysharp::shear {

void ShearStatistics::Sums::add(const Sums& other, double sign) {
  weight += sign * other.weight;
  response += sign * other.response;
  selection_response += sign * other.selection_response;
  for (const int i : {0, 1}) normal[i] += sign * other.normal[i];
}

void ShearStatistics::add(std::size_t block, const ShearSample& sample) {
  // Sheldon and Huff (2017): a shear changes both the estimates and which of them count.
  Sums one{sample.weight, sample.weight * sample.response,
           sample.estimate * sample.weight_slope.transpose()};
  for (const int i : {0, 1}) {
    const Eigen::Vector3d terms(1, sample.true_g[i], sample.psf_g[i]);
    one.normal[i] << terms * terms.transpose() * (one.response + one.selection_response)(i, i),
        terms * sample.weight * sample.estimate[i];
  }
  blocks_[block].add(one, 1);
}

ShearStatistics::Values ShearStatistics::solve(const Sums& sums) {
  /// A variable that varies less than this is constant.
  constexpr double kLeastSpread = 1e-4;
  const Eigen::Vector2d shear = (sums.response + sums.selection_response).inverse() *
                                Eigen::Vector2d(sums.normal[0](0, 3), sums.normal[1](0, 3));
  Values values;
  for (const int i : {0, 1}) {
    const Eigen::Matrix<double, 3, 4> means = sums.normal[i] / sums.normal[i](0, 0);
    const Eigen::Matrix<double, 2, 3> covariance =
        means.bottomRightCorner<2, 3>() -
        means.bottomLeftCorner<2, 1>() * means.topRightCorner<1, 3>();
    const Eigen::Array<bool, 2, 1> varies =
        covariance.diagonal().array() > kLeastSpread * kLeastSpread;
    const Eigen::Matrix2d spread =
        varies.all() ? Eigen::Matrix2d(covariance.leftCols<2>())
                     : varies.select(covariance.diagonal(), 1).matrix().asDiagonal();
    const Eigen::Array2d slopes = varies.select(spread.inverse() * covariance.col(2), kMissing);
    values.col(i) << shear[i], sums.response(i, i) / sums.weight,
        sums.selection_response(i, i) / sums.weight, slopes[0] - 1,
        shear[i] - (varies[0] ? slopes[0] : 1) * means(0, 1), slopes[1];
  }
  return values;
}

ShearSummary ShearStatistics::summary() const {
  Sums total;
  for (const Sums& block : blocks_) total.add(block, 1);
  const Values values = solve(total);

  Values squares = Values::Zero();
  double count = 0;
  for (const Sums& block : blocks_) {
    if (block.weight == 0) continue;
    Sums rest = total;
    rest.add(block, -1);
    squares += (solve(rest) - values).square();
    ++count;
  }
  const Values errors = (squares * (count - 1) / count).sqrt();
  const auto row = [&](int i) {
    return std::array{Measured{values(i, 0), errors(i, 0)}, Measured{values(i, 1), errors(i, 1)}};
  };
  return {row(0), row(1), row(2), row(3), row(4), row(5)};
}

}  // namespace skysharp::shear
