#pragma once

#include <memory>

#include "survey/field.hpp"

namespace skysharp::survey {

class Exposure;

/// Finds the objects of an image one tile at a time. Every failure is an InputError.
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
