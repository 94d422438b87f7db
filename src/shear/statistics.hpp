#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <Eigen/Core>

namespace skysharp::shear {

/// One object's part in a mean shear.
struct ShearSample {
  Eigen::Vector2d estimate;
  Eigen::Matrix2d response;
  double weight = 1;                   ///< 0 if it fails the cuts
  Eigen::Vector2d weight_slope{0, 0};  ///< the weight's derivatives by the shear
  Eigen::Vector2d psf_g{0, 0};
  Eigen::Vector2d true_g{0, 0};
};

struct Measured {
  double value;
  double error;
};

/// Each quantity for g1 and for g2. The bias is that of measured = (1 + m) true + c, and the
/// leakage the slope of c with the PSF's ellipticity. A slope is NaN if its variable is constant.
struct ShearSummary {
  std::array<Measured, 2> shear, response, selection_response, m, c, leakage;
};

/// Sums objects in blocks, for errors by the jackknife.
class ShearStatistics {
 public:
  explicit ShearStatistics(std::size_t blocks) : blocks_(blocks) {}

  /// Objects whose errors are related belong in one block.
  void add(std::size_t block, const ShearSample& sample);
  [[nodiscard]] ShearSummary summary() const;

 private:
  struct Sums {
    double weight = 0;
    Eigen::Matrix2d response = Eigen::Matrix2d::Zero();
    Eigen::Matrix2d selection_response = Eigen::Matrix2d::Zero();
    /// For each component, the normal equations of the estimate on (1, true g, the PSF's g), with
    /// their right side as a fourth column.
    std::array<Eigen::Matrix<double, 3, 4>, 2> normal{Eigen::Matrix<double, 3, 4>::Zero(),
                                                      Eigen::Matrix<double, 3, 4>::Zero()};

    void add(const Sums& other, double sign);
  };
  /// A row for each member of ShearSummary.
  using Values = Eigen::Array<double, 6, 2>;
  static Values solve(const Sums& sums);

  std::vector<Sums> blocks_;
};

}  // namespace skysharp::shear
