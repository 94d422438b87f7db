#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/architecture.hpp"

namespace skysharp::nn {

/// All that a checkpoint must keep of an optimizer.
struct OptimizerState {
  std::int64_t steps = 0;
  std::vector<float> momentum;
  std::vector<float> energy;
};

/// AdamW, and optionally Muon (Jordan et al. 2024) for the hidden weight matrices: it steps along
/// the orthogonal matrix nearest to their momentum. It also moves batch norm's running statistics.
class Optimizer {
 public:
  Optimizer(const Architecture& architecture, bool muon, float weight_decay);

  /// `gradient` is the batch's mean. It is clipped in place.
  void step(std::span<float> parameters, std::span<float> gradient, float rate);

  OptimizerState state;

 private:
  const Architecture& architecture_;
  bool muon_;
  float weight_decay_;
};

}  // namespace skysharp::nn
