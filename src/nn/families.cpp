// The networks that a Design can name. Stored models depend on the order of their parameters.

#include <algorithm>

#include "builder.hpp"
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

}  // namespace

Architecture build(const Design& design, int input_channels, int output_channels) {
  const bool dense = design.family == "xdense";
  if (!dense && design.family != "unet") {
    throw InputError("there is no network family '" + design.family + "'");
  }
  const auto valid = [dense](std::int64_t width) {
    return dense ? width >= 2 && width <= 16 : width >= 16 && width <= 512 && width % 16 == 0;
  };
  if (design.widths.empty() || design.widths.size() > 5 ||
      !std::ranges::all_of(design.widths, valid)) {
    throw InputError(std::string("a network needs 1 to 5 widths, each ") +
                     (dense ? "from 2 to 16" : "a multiple of 16 up to 512"));
  }
  const std::vector<int> widths(design.widths.begin(), design.widths.end());
  Builder net;
  const Slice input = net.tensor(input_channels, 0);
  const Slice features = dense ? xdense(net, input, widths) : unet(net, input, widths);
  net.affine(features, output_channels, dense ? 1 : 3, Role::final_weights);
  return std::move(net).finish();
}

}  // namespace skysharp::nn
