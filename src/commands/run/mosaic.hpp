#pragma once

#include <optional>

#include "commands/run/planning/plan.hpp"
#include "results/output_file.hpp"

namespace skysharp::commands {

/// Each part has its own: NAME.part-3.fits, unless NAME ends in the part's number already.
Path mosaic_of_part(const RunSettings& settings);

/// The checksum of the output that a mosaic was painted from; empty for any other file.
std::optional<std::int64_t> source_of_mosaic(const Path& path);

/// Adds the saved stamps of an output into one FITS image for each field, with that field's size
/// and WCS, unless the file has them all already. A field whose image cannot be opened gets an
/// empty HDU. Returns why, for those that have no gap to say so.
std::vector<std::string> update_mosaic(const Path& path, results::OutputFile& results,
                                       const Plan& plan);

}  // namespace skysharp::commands
