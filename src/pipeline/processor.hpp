#pragma once

#include <span>

#include "row.hpp"
#include "skysharp/methods/method.hpp"
#include "skysharp/survey/field.hpp"
#include "timings.hpp"

namespace skysharp::pipeline {

/// What is done to every object.
struct Recipe {
  const methods::Method* method = nullptr;
  methods::Settings settings{};
  double target_fwhm = kTargetFwhm;
  bool shear = false;
  bool save_stamps = true;
  Box stamp{};  ///< the size of a saved stamp
};

/// Takes one object from its pixels to its row. Each thread has its own.
class Processor {
 public:
  /// The recipe must outlive it.
  explicit Processor(const Recipe& recipe);

  /// Fills `stamp`, unless it is empty. An object that fails is flagged, and its stamp is NaN.
  Row process(const survey::Entry& entry, const survey::Field::Cutter& cutter,
              std::span<float> stamp, StageClock& clock);

 private:
  /// Returns the whole restored object, in the field's pixels and units.
  Patch restore(const survey::Entry& entry, const survey::Cutout& cutout, Row& row,
                StageClock& clock);

  const Recipe& recipe_;
  methods::Restorer restorer_;
};

}  // namespace skysharp::pipeline
