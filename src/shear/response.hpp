#pragma once

#include <array>

#include "core/table.hpp"
#include "measure/restoration.hpp"
#include "methods/method.hpp"

namespace skysharp::shear {

/// The shear that is added to an object, and taken from it, to find its response.
inline constexpr float kShearStep = 0.01F;

/// What `--shear` measures: it metacalibrates the restoration and the measurement together.
class Response {
 public:
  /// Adds its columns.
  explicit Response(Schema& schema);

  void measure(const measure::Restoration& object, const methods::Restorer& restorer,
               Record row) const;

 private:
  static constexpr std::size_t kVersions = 5;  ///< unsheared, and a step up and down in g1 and g2

  std::array<Key<float>, 2> estimate_;
  std::array<std::array<Key<float>, 2>, 2> response_;
  std::array<Key<float>, kVersions> snr_;
  std::array<Key<float>, kVersions> size_;
};

}  // namespace skysharp::shear
