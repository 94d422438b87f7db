#pragma once

#include <span>
#include <string>
#include <vector>

#include "skysharp/methods/problem.hpp"
#include "skysharp/nn/engine.hpp"

namespace skysharp::methods {

/// A problem as a network sees it, and the linear map from the network's output to the restored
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

/// The steps around a network. A model file names those that it was trained with.
struct Preprocessing {
  const char* name;
  int fold;
  int channels;  ///< of both the input and the output
  /// Null for a denoiser, which sees no PSF.
  Encoding (*encode)(const Problem& problem);
};

/// Sureau et al. (2020), section 3.3: the network refines one Tikhonov solution.
extern const Preprocessing kTikhonetPreprocessing;
/// The network corrects a fitted profile and the Tikhonov solution of what it leaves.
extern const Preprocessing kSharpnetPreprocessing;
/// Sureau et al. (2020), section 3.4: the network removes white noise of unit sigma.
extern const Preprocessing kAdmmnetPreprocessing;
Encoding encode_for_denoiser(Image noisy);

/// Throws InputError for an unknown name.
const Preprocessing& find_preprocessing(const std::string& name);

}  // namespace skysharp::methods
