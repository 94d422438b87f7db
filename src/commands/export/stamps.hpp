#pragma once

#include <span>

#include "commands/export/export.hpp"
#include "results/output_file.hpp"

namespace skysharp::commands {

/// An extension for each view of each object, with its WCS. The objects must have been restored.
void write_fits_stamps(results::OutputFile& file, std::span<const std::int64_t> rows,
                       const ExportSettings& settings);
/// One picture, with the objects from left to right and each one's views from the top down.
void write_png_stamps(results::OutputFile& file, std::span<const std::int64_t> rows,
                      const ExportSettings& settings);

}  // namespace skysharp::commands
