#pragma once

#include "core/options.hpp"

namespace skysharp::commands {

/// The user's own galaxies and PSFs, for `simulate` and `train`.
struct SourceSettings {
  Path galaxies;
  double pixel_scale = 0.05;
  Path psf;
  double psf_sampling = 1;

  /// `others`, followed by these.
  Options after(Options others);
  [[nodiscard]] std::vector<Path> files() const;
};

}  // namespace skysharp::commands
