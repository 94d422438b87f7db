#pragma once

#include "row.hpp"
#include "skysharp/measure/shape.hpp"
#include "skysharp/methods/method.hpp"

namespace skysharp::pipeline {

/// The scatter that the noise gives the measures of one restored object.
struct Uncertainties {
  const methods::Method& method;
  const methods::Problem& problem;
  const Image& restored;  ///< in units of the problem's sigma
  const measure::Shape& shape;
  double target_sigma;

  void set_size_error(Row& row) const;
  /// For the row's g1 and g2, if it has them.
  void set_ellipticity_errors(Row& row) const;
};

}  // namespace skysharp::pipeline
