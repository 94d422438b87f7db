#include "methods/lowrank.hpp"

#include <cmath>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "core/random.hpp"
#include "math/noise.hpp"
#include "methods/lambda_options.hpp"
#include "methods/method.hpp"

namespace skysharp::methods {
namespace {

/// The singular vectors that are followed.
constexpr Index kHighestRank = 48;
constexpr int kGroupIterations = 40;
/// Power steps before the first threshold. Later, one is enough to follow the singular vectors.
constexpr int kFirstPowerSteps = 3;
constexpr math::StoppingRule kStop{150, 5e-4F};

/// The weight of negative pixels. A strict bound would leave nothing of a hard threshold's
/// subspace.
constexpr float kPositivity = 0.25F;
constexpr float kStep = 1 / (1 + kPositivity);
/// A little of Tikhonov's penalty settles the frequencies that the PSF does not pass.
constexpr float kLinearShare = 0.03F;
/// A brighter row counts as if it had this norm, or each would claim a singular vector of its own.
constexpr float kBrightestRow = 300;

using nn::Matrix;

/// A batch of rows, which are iterated together.
class Batch {
 public:
  explicit Batch(const std::vector<Member>& members)
      : members_(members), rows_(std::ssize(members), Member::kPixels), fista_(start()) {}

  /// Takes the rows A a gradient step further.
  void descend() {
    for (Index i = 0; i < rows_.rows(); ++i)
      rows_.row(i) = members_[i].descended(fista_.ahead().row(i).matrix());
  }

  /// basis A^T A
  Matrix power_step(const Matrix& basis) {
    project(basis);
    return coefficients_times(rows_);
  }

  /// basis A^T A basis^T
  Matrix gram(const Matrix& basis) {
    project(basis);
    return coefficients_times(coefficients_);
  }

  /// `images` holds the shrunk image of each vector of the last Gram matrix's basis.
  void shrink(const Matrix& images) {
    nn::gemm("NN", 1, coefficients_, images, 0, rows_);
    Image next = rows_.array();
    fista_.accept(next);
  }

 private:
  Image start() {
    for (Index i = 0; i < rows_.rows(); ++i) rows_.row(i) = members_[i].start();
    return rows_.array();
  }

  void project(const Matrix& basis) {
    coefficients_.resize(rows_.rows(), basis.rows());
    nn::gemm("NT", 1, rows_, basis, 0, coefficients_);
  }

  [[nodiscard]] Matrix coefficients_times(const Matrix& other) const {
    Matrix product(coefficients_.cols(), other.cols());
    nn::gemm("TN", 1, coefficients_, other, 0, product);
    return product;
  }

  const std::vector<Member>& members_;
  Matrix rows_;
  Matrix coefficients_;
  math::Fista fista_;
};

Matrix orthonormal_rows(const Matrix& rows) {
  const Eigen::HouseholderQR<Eigen::MatrixXf> qr(rows.transpose());
  return (qr.householderQ() * Eigen::MatrixXf::Identity(rows.cols(), rows.rows())).transpose();
}

/// Adds a term of that shape from each batch of every rank. It sums in doubles, so that the order
/// of the batches does not show in the result.
template <class Term>
Matrix sum_over(std::vector<Batch>& batches, const Group& group, Index cols, Term term) {
  using Sums = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Sums total = Sums::Zero(kHighestRank, cols);
#pragma omp parallel for num_threads(group.threads) schedule(dynamic)
  for (Batch& batch : batches) {
    const Matrix part = term(batch);
#pragma omp critical
    total += part.cast<double>();
  }
  group.sum({total.data(), static_cast<std::size_t>(total.size())});
  return total.cast<float>();
}

Parameter<std::string> threshold_kind() {
  return {"threshold", "hard", "What lowrank does to singular values", {}, {"hard", "soft"}};
}

Parameter<std::int64_t> group_size() {
  return {"group-size", 4000, "About how many objects lowrank couples", {100, 1e5}};
}

Restorer make_lowrank(const Settings& settings) {
  return [&settings](const Likelihood& likelihood) {
    if (!settings.group) throw std::logic_error("lowrank needs the shrinkage of a group");
    const Member member(likelihood);
    math::Solution solution = solve_row(member, *settings.group);
    solution.pixels =
        likelihood.reconciled(likelihood.through_target(member.sky(solution.pixels.matrix())));
    return solution;
  };
}

}  // namespace

Member::Member(math::Misfit misfit, const Image& start)
    : misfit_(std::move(misfit)), linear_(start), square_(Box::of(start)) {}

Member::Member(const Likelihood& likelihood)
    : misfit_(likelihood.misfit()), linear_(likelihood.linear_sky()) {
  misfit_.power += kLinearShare * likelihood.linear_penalty();
  const auto [row, col] = peak_of(crop(linear_, likelihood.window().within(likelihood.grid())));
  square_ =
      Box::around(row, col, kSide, kSide).placed_in(likelihood.window()).within(likelihood.grid());

  // With a largest |H| of 1, every row takes the same step and has the same noise.
  const float gain = likelihood.misfit().power.maxCoeff();
  scale_ = std::min(std::sqrt(gain), kBrightestRow / linear_.matrix().norm());
  misfit_.power = (misfit_.power / gain).min(1.F);
  misfit_.matched *= scale_ / gain;
  linear_ *= scale_;
}

Member::Row Member::start() const {
  return cut(linear_, square_).matrix().reshaped<Eigen::RowMajor>().transpose();
}

Image Member::on_grid(const Eigen::Ref<const Row>& row) const {
  const Box shared = square_ & Box::of(linear_);
  const Eigen::Map<const Image> square(row.data(), kSide, kSide);
  Image pixels = linear_;
  crop(pixels, shared) = crop(square, shared.within(square_));
  return pixels;
}

Member::Row Member::descended(const Eigen::Ref<const Row>& row) const {
  Row next = row - kStep * kPositivity * row.cwiseMin(0);
  add_overlap(Eigen::Map<Image>(next.data(), kSide, kSide), square_,
              -kStep * misfit_.gradient(on_grid(row)), Box::of(linear_));
  return next;
}

Image Member::sky(const Eigen::Ref<const Row>& row) const {
  return on_grid(row.cwiseMax(0)) / scale_;
}

Shrinkage find_shrinkage(const Group& group, const Threshold& threshold) {
  std::vector<Batch> batches(group.batches.begin(), group.batches.end());
  double members = 0;
  for (const std::vector<Member>& batch : group.batches)
    members += static_cast<double>(batch.size());
  group.sum({&members, 1});
  const auto level = static_cast<float>(kStep * threshold.multiplier *
                                        std::sqrt(std::max<double>(members + 1, Member::kPixels)));

  Random random(0, 0, Purpose::weights);
  Matrix basis = math::white_noise(random, kHighestRank, Member::kPixels).matrix();
  for (int iteration = 0;; ++iteration) {
    for (int step = 0; step < (iteration == 0 ? kFirstPowerSteps : 1); ++step) {
      basis = orthonormal_rows(sum_over(batches, group, Member::kPixels, [&](Batch& batch) {
        if (step == 0) batch.descend();
        return batch.power_step(basis);
      }));
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> ritz(
        sum_over(batches, group, kHighestRank, [&](Batch& batch) {
          return batch.gram(basis);
        }).cast<double>());
    const Matrix turn = ritz.eigenvectors().rowwise().reverse().transpose().cast<float>();
    const Eigen::ArrayXf values = ritz.eigenvalues().reverse().cast<float>().array().max(0).sqrt();
    const Index rank = (values > level).count();
    Shrinkage shrinkage{turn.topRows(rank) * basis, Eigen::VectorXf::Ones(rank)};
    if (!threshold.hard) shrinkage.kept.array() -= level / values.head(rank);
    if (iteration == kGroupIterations) return shrinkage;

    basis = turn * basis;
    const Matrix images =
        turn.topRows(rank).transpose() * shrinkage.kept.asDiagonal() * shrinkage.basis;
#pragma omp parallel for num_threads(group.threads) schedule(dynamic)
    for (Batch& batch : batches) batch.shrink(images);
  }
}

math::Solution solve_row(const Member& member, const Shrinkage& shrinkage) {
  return math::accelerate(member.start().array(), kStop, [&](const Image& row) -> Image {
    const Eigen::VectorXf coefficients =
        shrinkage.basis * member.descended(row.matrix()).transpose();
    return (coefficients.cwiseProduct(shrinkage.kept).transpose() * shrinkage.basis).array();
  });
}

Threshold threshold_of(const Arguments& arguments) {
  return {arguments[threshold_kind()] == "hard",
          static_cast<float>(arguments[lambda_multiplier()])};
}

std::int64_t group_size_of(const Arguments& arguments) { return arguments[group_size()]; }

Method lowrank() {
  return {.name = "lowrank",
          .make_restorer = make_lowrank,
          .parameters = {lambda_multiplier(), threshold_kind(), group_size()},
          .calibration = {{0.99, 0.78, 1.00}, {1.68, 0.69, 0.34}},
          .in_groups = true};
}

}  // namespace skysharp::methods
