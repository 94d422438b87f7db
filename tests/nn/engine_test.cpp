#include "nn/engine.hpp"

#include <cmath>
#include <numeric>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/random.hpp"
#include "nn/reference.hpp"

namespace skysharp::nn {
namespace {

std::vector<float> noise(std::size_t count, int seed) {
  Random random(seed, 0, Purpose::object);
  std::vector<float> values(count);
  for (float& value : values) value = random.normal();
  return values;
}

/// A network with no parameter left at a special value, and an input for it.
struct Case {
  Case(const Design& design, int channels, Extent size)
      : network(build(design, channels, channels)),
        extent(size),
        parameters(network.initial_parameters(1)),
        input(noise(static_cast<std::size_t>(size.images) * size.rows * size.cols * channels, 2)) {
    Random random(3, 0, Purpose::weights);
    for (const Block& block : network.blocks) {
      if (block.rows > 1) continue;
      for (float& value : block.in(std::span(parameters)))
        value += static_cast<float>(random.uniform(-0.3, 0.3));
      if (block.role == Role::gain) parameters[block.offset + 1] *= -1;
    }
  }

  [[nodiscard]] std::vector<double> exact_parameters() const {
    return {parameters.begin(), parameters.end()};
  }

  Architecture network;
  Extent extent;
  std::vector<float> parameters;
  std::vector<float> input;
};

double relative_error(std::span<const float> actual, const std::vector<double>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    norm += expected[i] * expected[i];
  }
  return std::sqrt(error / norm);
}

template <class Check>
void on_every_instruction_set(Check check) {
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    hwy::GetChosenTarget().Update(left);
    SCOPED_TRACE(instruction_set());
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void expect_reference_output(const Case& c, Mode mode, Precision precision, double low,
                             double high) {
  const auto expected = reference_forward(c.network, c.exact_parameters(), c.input, c.extent, mode);
  on_every_instruction_set([&] {
    Engine engine(c.network, precision);
    engine.load(c.parameters);
    const double error = relative_error(engine.forward(c.input, c.extent, mode), expected);
    EXPECT_GE(error, low);
    EXPECT_LT(error, high);
  });
}

/// For each block of parameters, compares the slope along a random direction with central
/// differences of the scalar network.
void expect_true_gradients(const Case& c, Mode mode) {
  const std::vector<float> weights = noise(c.input.size(), 4);
  const std::vector<float> direction = noise(c.parameters.size(), 5);
  const auto loss = [&](const Block& block, double step) {
    std::vector<double> moved = c.exact_parameters();
    for (std::size_t i = block.offset; i < block.offset + block.size(); ++i)
      moved[i] += step * direction[i];
    const auto output = reference_forward(c.network, moved, c.input, c.extent, mode);
    return std::inner_product(output.begin(), output.end(), weights.begin(), 0.);
  };
  std::vector<double> slopes;
  slopes.reserve(c.network.blocks.size());
  for (const Block& block : c.network.blocks) {
    slopes.push_back(block.trainable() ? (loss(block, 1e-8) - loss(block, -1e-8)) / 2e-8 : 0);
  }

  on_every_instruction_set([&] {
    Engine engine(c.network);
    engine.load(c.parameters);
    std::vector<float> gradient(c.parameters.size());
    for (int pass = 0; pass < 2; ++pass) {
      engine.forward(c.input, c.extent, mode);
      engine.backward(weights);
    }
    engine.collect(gradient);
    for (std::size_t b = 0; b < slopes.size(); ++b) {
      const Block& block = c.network.blocks[b];
      if (!block.trainable()) continue;
      const std::span part = block.in(std::span(gradient));
      const double slope =
          std::inner_product(part.begin(), part.end(), &direction[block.offset], 0.);
      const double norm = std::sqrt(std::inner_product(part.begin(), part.end(), part.begin(), 0.));
      EXPECT_NEAR(slope / 2, slopes[b], 1e-3 * norm + 1e-6) << "block " << b;
    }
  });
}

const Design kPaper{"xdense", {4, 5, 6, 7}};
const Design kUNet{"unet", {32, 48, 64}};

TEST(Architecture, XDenseHasThePapersParameterCount) {
  EXPECT_EQ(build(kPaper, 1, 1).trainable_count(), 184301);
}

TEST(Architecture, TheClassicalUNetHasThePapersParameterCount) {
  EXPECT_EQ(build({"classical", {20, 40, 80}}, 1, 1).trainable_count(), 206381);
}

TEST(Engine, TheClassicalUNetAndSwishMatchScalarCodeAndFiniteDifferences) {
  for (const Design& design : {Design{"classical", {4, 20}}, Design{"classical", {8, 12}, "swish"},
                               Design{"xdense", {2, 3}, "swish"}}) {
    expect_reference_output({design, 1, {2, 6, 130}}, Mode::inference, Precision::f32, 0, 1e-5);
    expect_true_gradients({design, 1, {2, 4, 6}}, Mode::training);
  }
}

TEST(Engine, XDenseMatchesScalarCode) {
  const Case c(kPaper, 1, {2, 24, 56});
  expect_reference_output(c, Mode::inference, Precision::f32, 0, 1e-5);
  expect_reference_output(c, Mode::training, Precision::f32, 0, 1e-4);
}

TEST(Engine, UNetMatchesScalarCode) {
  expect_reference_output({kUNet, 16, {2, 20, 28}}, Mode::inference, Precision::f32, 0, 3e-5);
  expect_reference_output({kUNet, 16, {1, 4, 4}}, Mode::inference, Precision::f32, 0, 3e-5);
}

TEST(Engine, Bf16RoundsAndStaysClose) {
  expect_reference_output({kPaper, 1, {1, 16, 24}}, Mode::inference, Precision::bf16, 1e-4, 2e-2);
  expect_reference_output({kUNet, 16, {1, 12, 8}}, Mode::inference, Precision::bf16, 1e-4, 2e-2);
}

TEST(Engine, XDenseGradientsMatchFiniteDifferences) {
  const Case c({"xdense", {2, 3}}, 1, {2, 4, 6});
  expect_true_gradients(c, Mode::training);
  expect_true_gradients(c, Mode::frozen);
}

TEST(Engine, UNetGradientsMatchFiniteDifferences) {
  expect_true_gradients({{"unet", {16, 32}}, 16, {2, 6, 10}}, Mode::frozen);
  expect_true_gradients({{"unet", {16, 16}}, 1, {1, 4, 4}}, Mode::frozen);
}

TEST(Engine, OutputDoesNotDependOnEarlierInputs) {
  for (const auto& [design, channels] : {std::pair(kPaper, 1), std::pair(kUNet, 16)}) {
    const Case small(design, channels, {1, 8, 16});
    const Case large(design, channels, {2, 24, 24});
    Engine engine(small.network);
    engine.load(small.parameters);
    const std::span first = engine.forward(small.input, small.extent);
    const std::vector expected(first.begin(), first.end());
    engine.forward(large.input, large.extent);
    const std::span again = engine.forward(small.input, small.extent);
    EXPECT_EQ(std::vector(again.begin(), again.end()), expected);
  }
}

}  // namespace
}  // namespace skysharp::nn
