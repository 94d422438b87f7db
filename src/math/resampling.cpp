#include "math/resampling.hpp"

#include <cmath>
#include <numbers>

namespace skysharp::math {
namespace {

/// Row i holds the weights of the samples around pixel i.
Eigen::MatrixXf lanczos_matrix(Index samples, double step) {
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  const Index origin = samples / 2;
  const auto reach = static_cast<Index>(static_cast<double>(origin) * step);
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(2 * reach + 1, samples);
  for (Index pixel = 0; pixel < weights.rows(); ++pixel) {
    const double position = static_cast<double>(origin) + static_cast<double>(pixel - reach) / step;
    const auto below = static_cast<Index>(std::floor(position));
    double sum = 0;
    for (Index sample = below - 2; sample <= below + 3; ++sample) {
      const double offset = static_cast<double>(sample) - position;
      const double weight = sinc(offset) * sinc(offset / 3);
      sum += weight;
      if (sample >= 0 && sample < samples) weights(pixel, sample) = static_cast<float>(weight);
    }
    weights.row(pixel) /= static_cast<float>(sum);
  }
  return weights;
}

/// Catmull and Rom's weights for the four samples around a point `t` past the second.
Eigen::Vector4f cubic_weights(double offset) {
  const auto t = static_cast<float>(offset);
  return 0.5F * Eigen::Vector4f(t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2,
                                t * ((4 - 3 * t) * t + 1), t * t * (t - 1));
}

}  // namespace

Image resample_lanczos(const Image& image, double step) {
  if (step == 1) return image;
  return (lanczos_matrix(image.rows(), step) * image.matrix() *
          lanczos_matrix(image.cols(), step).transpose())
      .array();
}

Image resample_cubic(const Image& image, const Eigen::Matrix2d& to_source, Index size) {
  const Image padded = cut(image, Box::of(image).grown(3));
  const Eigen::Vector2d middle =
      Eigen::Vector2<Index>(padded.rows() - 1, padded.cols() - 1).cast<double>() / 2;
  Image result = Image::Zero(size, size);
  for (Index row = 0; row < size; ++row) {
    for (Index col = 0; col < size; ++col) {
      const Eigen::Vector2d at =
          middle + to_source * Eigen::Vector2<Index>(row - size / 2, col - size / 2).cast<double>();
      const Eigen::Vector2d below = at.array().floor();
      const Box around{static_cast<Index>(below[0]) - 1, static_cast<Index>(below[1]) - 1, 4, 4};
      if (!Box::of(padded).contains(around)) continue;
      result(row, col) = cubic_weights(at[0] - below[0])
                             .dot(padded.block<4, 4>(around.top, around.left).matrix() *
                                  cubic_weights(at[1] - below[1]));
    }
  }
  return result;
}

}  // namespace skysharp::math
