// Fitting a method's error bars to the scatter that it really has.

#pragma once

#include <optional>

#include "commands/shared/sources.hpp"
#include "core/communicator.hpp"
#include "process/processor.hpp"

namespace skysharp::commands {

/// Simulated galaxies, each at one SNR, under one of the sources' PSFs.
struct CalibrationSet {
  const Sources& sources;
  methods::Domain domain;
  std::int64_t galaxies;
  std::int64_t seed;
};

/// Restores each under many draws of the noise. Empty if too few of them get a shape. All ranks
/// call it, and it throws Stopped.
std::optional<methods::Calibration> fit_calibration(const Communicator& ranks, int threads,
                                                    process::Settings processing,
                                                    const CalibrationSet& set);

}  // namespace skysharp::commands
