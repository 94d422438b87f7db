#include "psf/model.hpp"

#include <algorithm>
#include <numeric>

#include <Eigen/LU>

#include "math/resampling.hpp"

namespace skysharp::psf {
namespace {

/// Fits a plane to the nearest images, weighted by the inverse fourth power of their distance.
/// That gives each image at its own position, and is exact for a PSF that varies linearly.
std::vector<Model::Term> interpolate(const Positions& positions, const Eigen::Vector2d& at) {
  const auto distance = [&](std::size_t i) { return (positions[i] - at).squaredNorm(); };
  std::vector<std::size_t> nearest(positions.size());
  std::iota(nearest.begin(), nearest.end(), 0);
  const auto used = std::min<Index>(std::ssize(nearest), 12);
  std::ranges::partial_sort(nearest, nearest.begin() + used, {}, distance);
  nearest.resize(used);

  const double scale = std::sqrt(distance(nearest.back())) + 1;
  Eigen::Matrix3Xd design(3, used);
  Eigen::VectorXd weights(used);
  for (Index i = 0; i < used; ++i) {
    design.col(i) << 1, (positions[nearest[i]] - at) / scale;
    weights[i] = std::pow(distance(nearest[i]) / (scale * scale) + 1e-6, -2);
  }
  Eigen::Matrix3d normal = design * weights.asDiagonal() * design.transpose();
  normal.diagonal().tail<2>().array() += 1e-3;  // No slope across images that lie on one line.
  const Eigen::RowVectorXd shares = normal.inverse().row(0) * design * weights.asDiagonal();
  std::vector<Model::Term> terms;
  for (Index i = 0; i < used; ++i) terms.push_back({nearest[i], shares[i]});
  return terms;
}

}  // namespace

Model Model::interpolating(std::vector<Image> images, Positions positions) {
  Model model;
  model.images = std::move(images);
  model.terms = [known = std::move(positions)](std::span<const double> variables) {
    return interpolate(known, {variables[0], variables[1]});
  };
  return model;
}

Image Model::at(const Eigen::Vector2d& pixel, std::span<const double> attributes) const {
  std::vector variables{pixel.x() + offset.x(), pixel.y() + offset.y()};
  variables.insert(variables.end(), attributes.begin(), attributes.end());
  Image psf = Image::Zero(images.front().rows(), images.front().cols());
  for (const Term& term : terms(variables))
    psf += static_cast<float>(term.weight) * images[term.image];
  return psf;
}

Image Constant::at(const Eigen::Vector2d& /*pixel*/, std::span<const double> /*attributes*/) const {
  return math::resample_lanczos(image_, step_);
}

}  // namespace skysharp::psf
