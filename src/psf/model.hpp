#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "sky/scene.hpp"

namespace skysharp::psf {

/// A PSF that varies over a field: a weighted sum of images on the field's pixel grid.
class Model final : public Psf {
 public:
  struct Term {
    std::size_t image;
    double weight;
  };

  /// Between images at known positions.
  static Model interpolating(std::vector<PsfImage> images, Positions positions);

  [[nodiscard]] PsfImage at(const Eigen::Vector2d& pixel,
                            std::span<const double> attributes) const override;

  std::vector<PsfImage> images;
  /// From x, y and the attributes.
  std::function<std::vector<Term>(std::span<const double> variables)> terms;
  /// The catalogue's columns that hold the attributes.
  std::vector<std::string> columns;
  /// For a polynomial, the centre and the width of the range of each variable.
  std::vector<std::pair<double, double>> ranges;
  /// Added to a position to give the model's, for a cut-out.
  Eigen::Vector2d offset{0, 0};
};

/// One image, whose own pixels are `step` of the observation's wide. It is cleaned by the first
/// thread that needs it, so that the one that reads is not held up.
class Constant final : public Psf {
 public:
  explicit Constant(Image image, double step = 1) : image_{std::move(image)}, step_(step) {}

  [[nodiscard]] PsfImage at(const Eigen::Vector2d& pixel,
                            std::span<const double> attributes) const override;

 private:
  mutable PsfImage image_;
  double step_;
  mutable std::once_flag cleaned_;
};

}  // namespace skysharp::psf
