#pragma once

#include "extended/edge_prior.hpp"
#include "extended/problem.hpp"

namespace skysharp::extended {

/// The non-negative object that minimises the misfit of Eq. 7 plus an edge-preserving prior.
class EdgeFit {
 public:
  /// The prior starts with a weight that suits the noise.
  explicit EdgeFit(Problem& problem);

  void set_psf(const Image& psf);
  /// Takes the variance of each pixel from the present model.
  void reweigh();
  /// Takes that many steps, or fewer if the user's limit is lower.
  void descend(Index steps);
  /// Takes steps until they no longer change the object.
  void converge();
  /// Leaves a tenth of the pixels out of the fit, until the next `reweigh`.
  void leave_out();
  /// Sets the prior's weight to the one that best predicts them, and returns its chi-square. Unlike
  /// the discrepancy principle, this withstands a wrong noise level. The weight doubles or
  /// halves up to `most_rungs` times.
  double cross_validate(int most_rungs);

  [[nodiscard]] Image model() const;
  /// The inverse variance of each pixel.
  [[nodiscard]] const Image& weights() const { return weights_; }
  /// The noise's sigma where the object is.
  [[nodiscard]] float typical_noise() const { return typical_noise_; }

  Image object;
  EdgePrior prior;

 private:
  void weigh_by(const Image& level);

  Problem& problem_;
  const Grid& grid_;
  Image psf_;
  LineSpectrum transfer_;
  Image weights_;
  Image left_out_;  ///< their weights in the chi-square
  float typical_noise_;
};

}  // namespace skysharp::extended
