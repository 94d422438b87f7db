#include "nn/architecture.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"

namespace skysharp::nn {
namespace {

float initial_value(const Block& block, Random& random) {
  const float he_deviation = std::sqrt(2.F / static_cast<float>(block.rows));
  switch (block.role) {
    case Role::weights:
    case Role::filters:
      return he_deviation * random.normal();
    case Role::final_weights:  // Small, so that training starts from an output near zero.
      return 0.02F * he_deviation * random.normal();
    case Role::gain:
    case Role::variance:
      return 1;
    case Role::bias:
    case Role::mean:
      break;
  }
  return 0;
}

}  // namespace

std::size_t Architecture::parameter_count() const {
  return blocks.back().offset + blocks.back().size();
}

std::size_t Architecture::trainable_count() const {
  std::size_t count = 0;
  for (const Block& block : blocks) count += block.trainable() ? block.size() : 0;
  return count;
}

int Architecture::granularity() const {
  return 1 << std::ranges::max(tensors, {}, &TensorShape::level).level;
}

std::vector<float> Architecture::initial_parameters(std::int64_t seed) const {
  std::vector<float> parameters(parameter_count());
  Random random(seed, 0, Purpose::weights);
  for (const Block& block : blocks) {
    for (float& value : block.in(std::span(parameters))) value = initial_value(block, random);
  }
  return parameters;
}

}  // namespace skysharp::nn
