#include "survey/detector.hpp"

#include "core/stop.hpp"
#include "prepare/detection.hpp"
#include "survey/exposure.hpp"
#include "survey/tiling.hpp"

namespace skysharp::survey {

Detector::Detector(const FieldSettings& settings)
    : exposure_(std::make_shared<Exposure>(settings)), threshold_(settings.detect_threshold) {}

Index Detector::tiles() const { return Tiling(exposure_->box()).count(); }

Positions Detector::detect(Index tile) const {
  stop_if_overdue();
  const Tiling tiling(exposure_->box());
  Positions found =
      prepare::detect(exposure_->read(tiling.with_margin(tile)), threshold_, exposure_->name());
  std::erase_if(found, [&](const Eigen::Vector2d& at) { return !lies_on(tiling.core(tile), at); });
  return found;
}

}  // namespace skysharp::survey
