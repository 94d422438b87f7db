#include "math/resampling.hpp"

namespace skysharp::math {
namespace {

/// Catmull and Rom's weights for the four samples around a point `t` past the second.
Eigen::Vector4f cubic_weights(double offset) {
  const auto t = static_cast<float>(offset);
  return 0.5F * Eigen::Vector4f(t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2,
                                t * ((4 - 3 * t) * t + 1), t * t * (t - 1));
}

}  // namespace

Eigen::MatrixXf interpolation_matrix(Index positions, double first, double step, Index samples,
                                     Kernel kernel) {
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(positions, samples);
  for (Index i = 0; i < positions; ++i) {
    const double position = first + static_cast<double>(i) * step;
    const auto below = static_cast<Index>(std::floor(position));
    double sum = 0;
    for (Index sample = below + 1 - kKernelReach; sample <= below + kKernelReach; ++sample) {
      const double weight = kernel(static_cast<double>(sample) - position);
      sum += weight;
      if (sample >= 0 && sample < samples) weights(i, sample) = static_cast<float>(weight);
    }
    weights.row(i) /= static_cast<float>(sum);
  }
  return weights;
}

Image resample_lanczos(const Image& image, double step, const Eigen::Vector2d& origin) {
  const auto along = [step](Index samples, double centre) {
    const Index half = samples / 2;
    const auto reach = static_cast<Index>(static_cast<double>(half) * step);
    return interpolation_matrix(2 * reach + 1, centre - static_cast<double>(reach) / step, 1 / step,
                                samples, step == 1 ? lanczos<> : lanczos<3>);
  };
  return (along(image.rows(), origin[0]) * image.matrix() *
          along(image.cols(), origin[1]).transpose())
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
