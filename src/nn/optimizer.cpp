#include "nn/optimizer.hpp"

#include <algorithm>
#include <cmath>

#include "nn/gemm.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::nn {
namespace {

constexpr float kMomentum = 0.9F;
constexpr float kEnergyDecay = 0.99F;
constexpr float kStatisticsRate = 0.02F;
constexpr float kLargestGradientNorm = 1;
/// The root mean square of a typical Adam step, which Muon matches so that one rate serves both.
constexpr float kTypicalStep = 0.2F;

Eigen::Map<Image> matrix(const Block& block, std::span<float> all) {
  return {&all[block.offset], block.rows, block.cols};
}

/// Five Newton-Schulz steps bring all singular values to between about 0.7 and 1.2.
Image orthogonalised(const Image& original) {
  const bool wide = original.cols() > original.rows();
  Image x = wide ? Image(original.transpose()) : original;
  x /= x.matrix().norm() + 1e-20F;
  Image gram(x.cols(), x.cols());
  for (int step = 0; step < 5; ++step) {
    gemm("TN", 1, x, x, 0, gram);
    Image polynomial = gram;
    gemm("NN", 2.0315F, gram, gram, -4.7750F, polynomial);
    gemm("NN", 1, Image(x), polynomial, 3.4445F, x);
  }
  return wide ? Image(x.transpose()) : x;
}

}  // namespace

Optimizer::Optimizer(const Architecture& architecture, bool muon, float weight_decay)
    : state{0, std::vector<float>(architecture.parameter_count()),
            std::vector<float>(architecture.parameter_count())},
      architecture_(architecture),
      muon_(muon),
      weight_decay_(weight_decay) {}

void Optimizer::step(std::span<float> parameters, std::span<float> gradient, float rate) {
  float squared_norm = 0;
  for (const Block& block : architecture_.blocks) {
    if (block.trainable()) squared_norm += matrix(block, gradient).square().sum();
  }
  const float clip = std::min(1.F, kLargestGradientNorm / std::sqrt(squared_norm));
  const auto steps = static_cast<float>(++state.steps);

  for (const Block& block : architecture_.blocks) {
    auto value = matrix(block, parameters);
    auto slope = matrix(block, gradient);
    if (!block.trainable()) {
      value -= std::max(kStatisticsRate, 1 / steps) * slope;
      continue;
    }
    slope *= clip;
    auto momentum = matrix(block, state.momentum);
    momentum += (1 - kMomentum) * (slope - momentum);
    if (block.role == Role::weights) value *= 1 - rate * weight_decay_;
    if (muon_ && block.role == Role::weights) {
      const auto longer_side = static_cast<float>(std::max(block.rows, block.cols));
      value -= rate * kTypicalStep * std::sqrt(longer_side) *
               orthogonalised(momentum + (1 - kMomentum) * (slope - momentum));
    } else {
      auto energy = matrix(block, state.energy);
      energy += (1 - kEnergyDecay) * (slope.square() - energy);
      value -= rate / (1 - std::pow(kMomentum, steps)) * momentum /
               ((energy / (1 - std::pow(kEnergyDecay, steps))).sqrt() + 1e-10F);
    }
  }
}

}  // namespace skysharp::nn
