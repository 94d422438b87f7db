#pragma once

#include <span>
#include <string>
#include <vector>

#include "nn/engine.hpp"
#include "sky/likelihood.hpp"

namespace skysharp::methods {

/// A likelihood as a network sees it, and the linear map from the network's output to the restored
/// image. Training and inference share it.
///
/// One pixel of the network covers `fold` x `fold` pixels of the image. Its channels are
/// (plane, row, column) within that cell, and the image is base + the sum over the planes of
/// output x basis.
struct Encoding {
  int fold = 1;
  std::vector<float> input;
  std::vector<float> basis;  ///< shaped as the network's output
  Image base;

  [[nodiscard]] nn::Extent extent(int images = 1) const {
    return {images, static_cast<int>(base.rows() / fold), static_cast<int>(base.cols() / fold)};
  }
  [[nodiscard]] Image decode(std::span<const float> output) const;
  /// The gradient with respect to the output, from that with respect to the decoded image.
  void decode_adjoint(const Image& gradient, std::span<float> output_gradient) const;
};

/// The steps around a network.
struct Preprocessing {
  int fold;
  /// The channels of the input, in each version of these steps. A model file records its version.
  /// A new one may only append channels, so that older models still work.
  std::vector<int> inputs;
  int outputs;
  /// One of these is null: a denoiser sees an image with white noise of unit sigma, and no PSF.
  Encoding (*encode)(const Likelihood& likelihood) = nullptr;
  Encoding (*encode_noisy)(Image noisy) = nullptr;

  [[nodiscard]] std::int64_t version() const { return std::ssize(inputs); }
};

}  // namespace skysharp::methods
