#pragma once

#include "skysharp/pipeline/simulate.hpp"

namespace skysharp::pipeline {

/// Writes observed.fits, psf.fits, truth.fits, and a run.toml for `restore`.
void write_planet(const SimulateSettings& settings);

}  // namespace skysharp::pipeline
