// The networks that a Design can name. Stored models depend on the order of their parameters.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "nn/builder.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::nn {
namespace {

/// Only the first layer sees the block's input; each later one sees the layers before it.
Slice dense_block(Builder& net, const Builder::Slices& inputs, int depth) {
  const Slice grown = net.tensor(kGrowth * depth, net.level(inputs.front()));
  net.separable(inputs, {grown.tensor, 0, kGrowth});
  for (int known = kGrowth; known < grown.channels; known += kGrowth) {
    net.separable({{grown.tensor, 0, known}}, {grown.tensor, known, kGrowth});
  }
  return grown;
}

/// The XDense U-Net of Sureau et al. (2020), Fig. 2, whose depths are 4, 5, 6, 7.
Slice xdense(Builder& net, Slice input, const std::vector<int>& depths) {
  constexpr int kStemChannels = 32;
  Slice x = net.linear(input, kStemChannels, 3);
  std::vector<Builder::Slices> skips;
  for (std::size_t level = 0; level + 1 < depths.size(); ++level) {
    skips.push_back({x, dense_block(net, {x}, depths[level])});
    // The paper pools after the 1x1 convolution. The two commute, and this order costs a quarter.
    const Slice pooled = net.activation(skips.back(), /*pooled=*/true);
    x = net.linear(pooled, pooled.channels, 1);
  }
  x = dense_block(net, {x}, depths.back());
  for (std::size_t level = skips.size(); level-- > 0;) {
    x = dense_block(net, {net.up_convolution(x), skips[level][0], skips[level][1]}, depths[level]);
  }
  return net.activation({x}, /*pooled=*/false);
}

/// The classical U-Net of Sureau et al. (2020), section 3.5, whose widths are 20, 40, 80.
Slice classical(Builder& net, Slice x, const std::vector<int>& widths) {
  const auto activated = [&](Slice sums) { return net.activation({sums}, /*pooled=*/false); };
  const auto twice = [&](Slice input, int width) {
    return activated(net.linear(activated(net.linear(input, width, 3)), width, 3));
  };
  x = activated(net.linear(x, widths.front(), 3));
  std::vector<Slice> skips;
  for (const int width : widths) {
    x = twice(skips.empty() ? x : net.pooling(x), width);
    skips.push_back(x);
  }
  for (int level = static_cast<int>(widths.size()) - 1; level-- > 0;) {
    x = net.joining({x}, level);
    x = activated(level == 0 ? net.affine(x, widths[level], 3) : net.linear(x, widths[level], 3));
    x = twice(net.joining({x, skips[level]}, level), widths[level]);
  }
  return x;
}

/// A U-Net of dense 3x3 convolutions whose skips are added.
Slice unet(Builder& net, Slice x, const std::vector<int>& widths) {
  std::vector<Slice> skips;
  for (const int width : widths) {
    if (!skips.empty()) x = net.pooling(x);
    x = net.rectified(net.rectified(x, width), width);
    skips.push_back(x);
  }
  for (std::size_t level = widths.size() - 1; level-- > 0;) {
    x = net.enlargement(net.linear(x, widths[level], 1), skips[level]);
    x = net.rectified(net.rectified(x, widths[level]), widths[level]);
  }
  return x;
}

struct Family {
  const char* name;
  Slice (*assemble)(Builder& net, Slice input, const std::vector<int>& widths);
  int least_width, most_width, width_step;
  int final_kernel;
};

constexpr std::array kFamilies{Family{"xdense", xdense, 2, 16, 1, 1},
                               Family{"classical", classical, 4, 512, 4, 1},
                               Family{"unet", unet, 16, 512, 16, 3}};

}  // namespace

Architecture build(const Design& design, int input_channels, int output_channels) {
  const auto* const family = std::ranges::find(kFamilies, design.family, &Family::name);
  if (family == kFamilies.end()) {
    throw InputError("there is no network family '" + design.family + "'");
  }
  const bool swish = design.activation == "swish";
  if (swish ? design.family == "unet" : design.activation != "relu") {
    throw InputError(design.family + " has no activation '" + design.activation + "'");
  }
  const auto valid = [&](std::int64_t width) {
    return width >= family->least_width && width <= family->most_width &&
           width % family->width_step == 0;
  };
  if (design.widths.empty() || design.widths.size() > 5 ||
      !std::ranges::all_of(design.widths, valid)) {
    throw InputError(fmt::format("{} needs 1 to 5 widths, each from {} to {} in steps of {}",
                                 design.family, family->least_width, family->most_width,
                                 family->width_step));
  }
  Builder net(swish);
  const Slice input = net.tensor(input_channels, 0);
  const Slice features = family->assemble(net, input, {design.widths.begin(), design.widths.end()});
  net.affine(features, output_channels, family->final_kernel, Role::final_weights);
  return std::move(net).finish();
}

}  // namespace skysharp::nn
