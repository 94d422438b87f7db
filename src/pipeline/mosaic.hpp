#pragma once

#include "plan.hpp"
#include "skysharp/io/hdf5.hpp"

namespace skysharp::pipeline {

/// Adds the saved stamps of a complete results file into one FITS image for each readable field,
/// with that field's size and WCS.
void write_mosaic(const Path& path, io::Hdf5File& results, const Plan& plan);

}  // namespace skysharp::pipeline
