// The nuclear-norm method: Sureau et al. (2020), Eq. 9. The matrix has a row for each galaxy of a
// group. Thresholding its singular values acts on every row as one linear map, so once the group
// has found that map, each galaxy can be restored on its own.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "math/fista.hpp"
#include "methods/parameter.hpp"
#include "nn/gemm.hpp"
#include "sky/likelihood.hpp"

namespace skysharp::methods {

/// One galaxy's row, which is the square of pixels around its peak.
class Member {
 public:
  static constexpr Index kSide = 40;
  static constexpr Index kPixels = kSide * kSide;
  using Row = Eigen::Matrix<float, 1, Eigen::Dynamic>;

  explicit Member(const Likelihood& likelihood);
  /// For a grid that is the square itself.
  Member(math::Misfit misfit, const Image& start);

  /// A gradient step from `row`, on the misfit and on a penalty for negative pixels.
  [[nodiscard]] Row descended(const Eigen::Ref<const Row>& row) const;
  [[nodiscard]] Row start() const;
  /// The sky on the likelihood's grid, which beyond the square is the linear solution's.
  [[nodiscard]] Image sky(const Eigen::Ref<const Row>& row) const;

 private:
  [[nodiscard]] Image on_grid(const Eigen::Ref<const Row>& row) const;

  math::Misfit misfit_;
  Image linear_;
  Box square_;
  float scale_ = 1;  ///< of the row, against the sky
};

/// That map: row -> row basis^T diag(kept) basis.
struct Shrinkage {
  nn::Matrix basis{0, Member::kPixels};  ///< orthonormal rows
  Eigen::VectorXf kept{};  ///< the share of each singular value that the threshold leaves
};

/// The members that one rank holds. Results do not depend on how batches are spread over ranks.
struct Group {
  std::vector<std::vector<Member>> batches{};
  /// Adds values over the ranks that share the group.
  std::function<void(std::span<double>)> sum;
  int threads = 1;
};

struct Threshold {
  bool hard = true;
  /// Of the paper's level, which is the largest singular value that noise alone can have.
  float multiplier = 1;
};

Threshold threshold_of(const Arguments& arguments);
std::int64_t group_size_of(const Arguments& arguments);

Shrinkage find_shrinkage(const Group& group, const Threshold& threshold);
/// The member's row of its group's solution.
math::Solution solve_row(const Member& member, const Shrinkage& shrinkage);

}  // namespace skysharp::methods
