#pragma once

#include "commands/report/table_summary.hpp"
#include "plot/chart.hpp"

namespace skysharp::commands {

// A chart that would be empty is left out.

std::vector<plot::Chart> distribution_charts(const TableSummary& summary);
/// The PSF and the failures: across the detector, across the sky, and from field to field.
std::vector<plot::Chart> map_charts(const TableSummary& summary);

/// `seconds` has a row for each rank and a column for each stage.
std::vector<plot::Chart> time_charts(const Image& seconds, const std::vector<std::string>& stages);

}  // namespace skysharp::commands
