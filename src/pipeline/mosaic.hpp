#pragma once

#include <optional>

#include "plan.hpp"
#include "skysharp/pipeline/output_file.hpp"

namespace skysharp::pipeline {

/// Each part has its own: NAME.part-3.fits, unless NAME ends in the part's number already.
Path mosaic_of_part(const RunSettings& settings);

/// The checksum of the output that a mosaic was painted from; empty for any other file.
std::optional<std::int64_t> source_of_mosaic(const Path& path);

/// Adds the saved stamps of an output into one FITS image for each field that has no gap, with that
/// field's size and WCS.
void write_mosaic(const Path& path, OutputFile& results, const Plan& plan);

}  // namespace skysharp::pipeline
