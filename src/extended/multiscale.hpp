#pragma once

#include "extended/lucy.hpp"
#include "extended/significance.hpp"

namespace skysharp::extended {

/// One of the restorations that run side by side: one of the mean of the frames, or for the
/// correlation mask, one of each half.
struct Strand {
  Strand(const Grid& grid, const Stack& stack, const Image& psf)
      : data(stack), lucy(grid, stack, psf), variance(grid.blank()) {}

  /// The data, with the model in the gaps and the margin.
  [[nodiscard]] Image filled(const Grid& grid) const {
    return grid.map([&](Index i) { return lucy.model(i) + lucy.excess(i); });
  }

  const Stack& data;
  Lucy lucy;
  Image variance;  ///< of the noise in each pixel
};

/// Replaces each strand's `lucy.excess`, the data less the model, by its significant part.
using ResidualFilter = std::function<void(std::vector<Strand>& strands)>;

/// How a filter judges coefficients.
struct Criteria {
  explicit Criteria(const Settings& settings)
      : masks(parse_significance(settings.significance, settings.scales)),
        window(Separable::box(settings.window / 2)),
        alpha(static_cast<float>(settings.alpha)) {}

  std::vector<Significance> masks;  ///< by scale, the finest first
  Separable window;
  float alpha;
};

/// Eqs. 3 and 5: Richardson-Lucy on the residuals that the filter lets through.
Image restore_multiscale(Problem& problem, const ResidualFilter& filter);

}  // namespace skysharp::extended
