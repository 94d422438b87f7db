#include "psf/model.hpp"

#include <algorithm>
#include <numeric>

#include <Eigen/LU>

#include "psf/cleaning.hpp"

namespace skysharp::psf {
namespace {

/// Fits a plane to the nearest images, weighted by the inverse fourth power of their distance.
/// That gives each image at its own position, and is exact for a PSF that varies linearly.
std::vector<Model::Term> interpolate(const Positions& positions, const Eigen::Vector2d& at) {
  const auto distance = [&](std::size_t i) { return (positions[i] - at).squaredNorm(); };
  std::vector<std::size_t> nearest(positions.size());
  std::ranges::iota(nearest, 0);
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
  terms.reserve(used);
  for (Index i = 0; i < used; ++i) terms.push_back({nearest[i], shares[i]});
  return terms;
}

}  // namespace

Model Model::interpolating(std::vector<PsfImage> images, Positions positions) {
  Model model;
  model.images = std::move(images);
  model.terms = [known = std::move(positions)](std::span<const double> variables) {
    return interpolate(known, {variables[0], variables[1]});
  };
  return model;
}

PsfImage Model::at(const Eigen::Vector2d& pixel, std::span<const double> attributes) const {
  std::vector variables{pixel.x() + offset.x(), pixel.y() + offset.y()};
  variables.insert(variables.end(), attributes.begin(), attributes.end());
  PsfImage psf{Image::Zero(images[0].pixels.rows(), images[0].pixels.cols())};
  for (const auto& [index, weight] : terms(variables)) {
    const PsfImage& term = images[index];
    psf.pixels += static_cast<float>(weight) * term.pixels;
    psf.repair = {psf.repair.offset + weight * term.repair.offset,
                  psf.repair.sky + weight * term.repair.sky};
  }
  return psf;
}

PsfImage Constant::at(const Eigen::Vector2d& /*pixel*/,
                      std::span<const double> /*attributes*/) const {
  std::call_once(cleaned_, [&] { image_ = clean(std::move(image_.pixels), step_); });
  return image_;
}

}  // namespace skysharp::psf
