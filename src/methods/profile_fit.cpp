// Fluxes are linear, and are solved for exactly. Centre and shape take Gauss-Newton steps. Seen
// from its centre the source's transform is real, so all sums are over real arrays.

#include "methods/profile_fit.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "core/vectorised.hpp"

namespace skysharp::methods {
namespace {

/// The point, and Gaussians whose sigmas double from kNarrowest pixels.
constexpr int kParts = 7;
constexpr float kNarrowest = 0.5F;
/// The target leaves a part of up to this sigma with power beyond the Nyquist frequency, if it is
/// thin.
constexpr double kWidestNarrow = 2;
constexpr int kSteps = 3;
/// The widths of weak Gaussian priors: on each part's share of the flux, and on the shape.
constexpr double kShareSpread = 0.5;
constexpr double kShapeSpread = 1;
constexpr float kTwoPi = 2 * std::numbers::pi_v<float>;
/// The narrowest Gaussian's transform is exp(-kDecay f^2).
constexpr float kDecay = kTwoPi * kTwoPi * kNarrowest * kNarrowest / 2;

/// Keeps products out of the slow, subnormal range.
constexpr float kTiny = 1e-7F;

using Fluxes = Eigen::Matrix<double, kParts, 1>;
using Gram = Eigen::Matrix<double, kParts, kParts>;

/// Minimises x' gram x - 2 x' overlap for x >= 0, by Murty's pivoting. `free` is 1 for the parts
/// that may be positive, on entry as a guess.
Fluxes solve_non_negative(const Gram& gram, const Fluxes& overlap, Fluxes& free) {
  Fluxes x;
  for (int pivot = 0; pivot < 4 * kParts; ++pivot) {
    Gram reduced = gram.cwiseProduct(free * free.transpose());
    reduced.diagonal() = gram.diagonal();
    x = reduced.llt().solve(overlap.cwiseProduct(free));
    const Fluxes slack = (free.array() > 0).select(x, gram * x - overlap);
    const auto violated =
        std::find_if(slack.begin(), slack.end(), [](double value) { return value < 0; });
    if (violated == slack.end()) break;
    double& flipped = free[violated - slack.begin()];
    flipped = 1 - flipped;
  }
  return x.cwiseMax(0);
}

/// The normal equations of two parameters, whose derivatives are `factor` times `a` and `b`.
SKYSHARP_VECTORISED std::array<float, 5> normal_sums(const Image& a, const Image& b,
                                                     const Image& factor, const Image& weight,
                                                     const Image& misfit) {
  float aa = 0;
  float ab = 0;
  float bb = 0;
  float along_a = 0;
  float along_b = 0;
#pragma omp simd reduction(+ : aa, ab, bb, along_a, along_b)
  for (Index i = 0; i < a.size(); ++i) {
    const float by_a = factor(i) * a(i);
    const float by_b = factor(i) * b(i);
    aa += weight(i) * by_a * by_a;
    ab += weight(i) * by_a * by_b;
    bb += weight(i) * by_b * by_b;
    along_a += misfit(i) * by_a;
    along_b += misfit(i) * by_b;
  }
  return {aa, ab, bb, along_a, along_b};
}

/// One damped Gauss-Newton step from those.
Eigen::Vector2d step(const std::array<float, 5>& sums, const Eigen::Vector2d& prior_pull,
                     double prior_weight, double longest) {
  const auto [aa, ab, bb, along_a, along_b] = sums;
  const Eigen::Matrix2d hessian{{aa + prior_weight, ab}, {ab, bb + prior_weight}};
  const Eigen::Vector2d change =
      hessian.inverse() * (Eigen::Vector2d(along_a, along_b) + prior_weight * prior_pull);
  return change.allFinite() ? change * std::min(1., longest / change.norm())
                            : Eigen::Vector2d(0, 0);
}

/// Makes the parts from the narrowest Gaussian, which is the second, and sums their products.
SKYSHARP_VECTORISED void sum_products(const std::array<float*, kParts>& parts, const float* weight,
                                      const float* data, Index count, Gram& gram, Fluxes& overlap) {
  using Lanes [[gnu::aligned(4), gnu::may_alias]] = float __attribute__((vector_size(32)));
  static_assert(sizeof(Lanes) == kWindowGranularity * sizeof(float), "it must divide `count`");
  Lanes sums[kParts][kParts + 1]{};  // The last column is the overlap with the data.
  for (Index i = 0; i < count; i += kWindowGranularity) {
    Lanes part[kParts]{Lanes{} + 1, *reinterpret_cast<const Lanes*>(parts[1] + i)};
#pragma GCC unroll 8
    for (int k = 0; k < kParts; ++k) {
      if (k > 1) {
        const Lanes squared = part[k - 1] * part[k - 1];
        part[k] = squared * squared > kTiny ? squared * squared : kTiny;
      }
      *reinterpret_cast<Lanes*>(parts[k] + i) = part[k];
      const Lanes weighted = *reinterpret_cast<const Lanes*>(weight + i) * part[k];
#pragma GCC unroll 8
      for (int l = 0; l <= k; ++l) sums[k][l] += weighted * part[l];
      sums[k][kParts] += *reinterpret_cast<const Lanes*>(data + i) * part[k];
    }
  }
  const auto total = [](const Lanes& lanes) {
    return Eigen::Array<float, kWindowGranularity, 1>::Map(reinterpret_cast<const float*>(&lanes))
        .sum();
  };
  for (int k = 0; k < kParts; ++k) {
    for (int l = 0; l <= k; ++l) gram(k, l) = gram(l, k) = total(sums[k][l]);
    overlap[k] = total(sums[k][kParts]);
  }
}

SKYSHARP_VECTORISED void combine(const std::array<Image, kParts>& parts,
                                 const Eigen::Matrix<float, kParts, 1>& factors, Image& sum) {
#pragma omp simd
  for (Index i = 0; i < sum.size(); ++i) {
    float total = 0;
#pragma GCC unroll 8
    for (int k = 0; k < kParts; ++k) total += factors[k] * parts[k](i);
    sum(i) = total;
  }
}

/// The real and imaginary parts of measure x spectrum / phases.
SKYSHARP_VECTORISED void centre_on(const math::Spectrum& spectrum, const math::Spectrum& phases,
                                   const Image& measure, Image& even, Image& odd) {
  const auto* data = reinterpret_cast<const float*>(spectrum.data());
  const auto* turn = reinterpret_cast<const float*>(phases.data());
#pragma omp simd
  for (Index i = 0; i < measure.size(); ++i) {
    even(i) = measure(i) * (data[2 * i] * turn[2 * i] + data[2 * i + 1] * turn[2 * i + 1]);
    odd(i) = measure(i) * (data[2 * i + 1] * turn[2 * i] - data[2 * i] * turn[2 * i + 1]);
  }
}

class ProfileFit {
 public:
  ProfileFit(const Likelihood& likelihood, Index row, Index col)
      : likelihood_(likelihood),
        frequencies_(likelihood.frequencies()),
        measure_(frequencies_.multiplicity * (1 / static_cast<float>(likelihood.grid().area()))),
        weight_(measure_ * likelihood.misfit().power),
        down_(frequencies_.down.replicate(1, weight_.cols())),
        across_(frequencies_.across.transpose().replicate(weight_.rows(), 1)),
        plus_(across_.square() - down_.square()),
        cross_(2 * across_ * down_),
        centre_(likelihood.window().top - likelihood.grid().top + row,
                likelihood.window().left - likelihood.grid().left + col) {
    for (Image& part : parts_) part.resizeLike(weight_);
    even_.resizeLike(weight_);
    odd_.resizeLike(weight_);
  }

  Profile run() {
    for (int i = 0; i < kSteps; ++i) {
      recentre();
      fit_fluxes(1);
      move();
    }
    // Two parts make too sharp a cusp of a width that lies between theirs. So the fit is repeated
    // with the widths in between, and the two are averaged by their likelihoods.
    recentre();
    const double first_gain = fit_fluxes(1);
    const Drawing first = draw(1);
    const double second_gain = fit_fluxes(2);
    const Drawing second = draw(2);
    const auto share =
        static_cast<float>(1 / (1 + std::exp(std::min((first_gain - second_gain) / 2, 20.))));
    const auto mean = [&](auto Drawing::* part) {
      return (1 - share) * first.*part + share * second.*part;
    };
    return {phases_ * mean(&Drawing::whole), centre_, mean(&Drawing::point_share),
            mean(&Drawing::narrow), phases_ * mean(&Drawing::wide)};
  }

 private:
  /// The squared frequency in the source's frame is stretch f^2 + shape . (plus, cross).
  [[nodiscard]] double stretch() const { return std::sqrt(1 + shape_.squaredNorm()); }

  /// A Profile about its own centre.
  struct Drawing {
    Image whole, narrow, wide;
    float point_share;
  };

  [[nodiscard]] Drawing draw(float variance_scale) const {
    Image narrow = Image::Zero(likelihood_.grid().rows, likelihood_.grid().cols);
    const Eigen::Matrix2d ellipse{{stretch() - shape_[0], shape_[1]},
                                  {shape_[1], stretch() + shape_[0]}};
    Fluxes wide = fluxes_;
    for (int k = 0; k < kParts; ++k) {
      const double variance =
          k == 0 ? 0 : variance_scale * std::ldexp(kNarrowest * kNarrowest, 2 * (k - 1));
      if (variance > kWidestNarrow * kWidestNarrow || fluxes_[k] == 0) continue;
      add_through_target(narrow, static_cast<float>(std::exchange(wide[k], 0)), centre_,
                         variance * ellipse);
    }
    return {profile_, std::move(narrow), combined(wide),
            static_cast<float>(fluxes_[0] / (fluxes_.sum() + 1e-9))};
  }

  void recentre() {
    phases_ = frequencies_.point(centre_[0], centre_[1]);
    centre_on(likelihood_.misfit().matched, phases_, measure_, even_, odd_);
  }

  /// With the Gaussians' variances scaled by that. Returns by how much it lowers chi-square.
  double fit_fluxes(float variance_scale) {
    const Eigen::Vector2f shape = shape_.cast<float>();
    parts_[1] = (-kDecay * variance_scale *
                 (static_cast<float>(stretch()) * frequencies_.squared + shape[0] * plus_ +
                  shape[1] * cross_))
                    .max(std::log(kTiny))
                    .exp();

    Gram gram;
    Fluxes overlap;
    std::array<float*, kParts> parts{};
    std::ranges::transform(parts_, parts.begin(), [](Image& part) { return part.data(); });
    sum_products(parts, weight_.data(), even_.data(), even_.size(), gram, overlap);
    // The flux of the one part that fits best sets the scale of the prior.
    Index best = 0;
    (overlap.array() / gram.diagonal().array().sqrt()).maxCoeff(&best);
    const double spread = kShareSpread * std::max(overlap[best] / gram(best, best), 1.);
    gram.diagonal() = gram.diagonal().array() * (1 + 1e-6) + 1 / (spread * spread);
    fluxes_ = solve_non_negative(gram, overlap, free_);
    profile_ = combined(fluxes_);
    return fluxes_.dot(overlap);
  }

  [[nodiscard]] Image combined(const Fluxes& factors) const {
    Image sum(weight_.rows(), weight_.cols());
    combine(parts_, factors.cast<float>(), sum);
    return sum;
  }

  void move() {
    centre_ += step(normal_sums(down_, across_, -kTwoPi * profile_, weight_, odd_), {0, 0}, 1, 1.5);

    const Fluxes decays = -kDecay * Fluxes{0, 1, 4, 16, 64, 256, 1024};
    const Image derivative = combined(fluxes_.cwiseProduct(decays));
    const Eigen::Vector2f growth = (shape_ / stretch()).cast<float>();
    shape_ += step(normal_sums(plus_ + growth[0] * frequencies_.squared,
                               cross_ + growth[1] * frequencies_.squared, derivative, weight_,
                               even_ - weight_ * profile_),
                   -shape_, 1 / (kShapeSpread * kShapeSpread), stretch());
  }

  const Likelihood& likelihood_;
  const math::Frequencies& frequencies_;
  Image measure_;  ///< turns a sum over the modes into one over the pixels
  Image weight_;
  Image down_, across_, plus_, cross_;

  Eigen::Vector2d centre_;
  Eigen::Vector2d shape_{0, 0};
  Fluxes fluxes_ = Fluxes::Zero();
  Fluxes free_ = Fluxes::Ones();

  math::Spectrum phases_;
  Image even_, odd_;  ///< the matched-filtered data, seen from the centre
  std::array<Image, kParts> parts_;
  Image profile_;
};

}  // namespace

Profile fit_profile(const Likelihood& likelihood, Index row, Index col) {
  return ProfileFit(likelihood, row, col).run();
}

}  // namespace skysharp::methods
