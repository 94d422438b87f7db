#pragma once

#include <memory>

#include "skysharp/survey/field.hpp"

namespace skysharp::survey {

class Exposure;

/// Finds the objects of an image with the SEP library, one tile at a time. Every failure is an
/// InputError, and so is a build without SEP.
class Detector {
 public:
  explicit Detector(const FieldSettings& settings);

  [[nodiscard]] Index tiles() const;
  [[nodiscard]] Positions detect(Index tile) const;

 private:
  std::shared_ptr<const Exposure> exposure_;
  double threshold_;  ///< in sigmas of a pixel
};

}  // namespace skysharp::survey
