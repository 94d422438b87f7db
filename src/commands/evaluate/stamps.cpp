#include "commands/evaluate/stamps.hpp"

#include <map>

#include <fmt/format.h>

#include "commands/evaluate/comparison.hpp"
#include "commands/evaluate/truth.hpp"
#include "io/planes.hpp"
#include "math/statistics.hpp"
#include "results/format.hpp"
#include "results/output_file.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

struct Bin {
  std::vector<float> snrs, pixel_errors, shape_errors;
  std::int64_t failed = 0;
};

math::Distribution distribution_of(const std::vector<float>& values) {
  return math::Distribution(Image::Map(values.data(), 1, std::ssize(values)));
}

double core_milliseconds_an_object(results::OutputFile& file) {
  const results::Provenance provenance = results::read_provenance(file);
  return 1e3 * file.get<double>(results::kWallSecondsName).at(0) *
         static_cast<double>(provenance.ranks * provenance.threads) /
         static_cast<double>(file.objects());
}

std::vector<std::string> row_of(results::OutputFile& file, const std::string& label,
                                const Bin& bin) {
  std::vector<std::string> cells{file.path(), label,
                                 fmt::format("{:.1f}", distribution_of(bin.snrs).quantile(0.5)),
                                 fmt::to_string(bin.snrs.size()), fmt::to_string(bin.failed)};
  for (const std::vector<float>* errors : {&bin.pixel_errors, &bin.shape_errors}) {
    const math::Distribution distribution = distribution_of(*errors);
    for (const double fraction : {0.25, 0.5, 0.75})
      cells.push_back(fmt::format("{:.5f}", distribution.quantile(fraction)));
  }
  cells.push_back(fmt::format("{:.3f}", core_milliseconds_an_object(file)));
  return cells;
}

}  // namespace

ResultTable evaluate_stamps(const EvaluateSettings& settings) {
  if (settings.truth.empty()) throw InputError("evaluate needs --truth");
  const std::vector<std::int64_t>& edges = settings.snr_edges;
  if (std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end())
    throw InputError("snr-edges must rise");
  const io::Planes truth = io::open_cube(io::Location::parse(settings.truth));
  std::vector<double> snrs = true_column(settings.truth, "SNR");
  const bool snrs_known = std::ssize(snrs) == truth.count();
  if (!snrs_known) snrs.assign(truth.count(), kMissing);

  ResultTable table{{"output", "bin", "snr", "objects", "failed", "pixel_q1", "pixel", "pixel_q3",
                     "shape_q1", "shape", "shape_q3", "ms"}};
  for (const Path& path : settings.inputs) {
    results::OutputFile file(path);
    results::warn_of_gaps(file);
    file.require_stamps();
    const std::vector planes = rows_in_truth(file, settings.truth, truth.count());
    const std::vector measured_snrs = file.column("snr");
    const std::vector flags = file.column<Flags>("flags");
    std::map<std::ptrdiff_t, Bin> bins;
    Bin all;
    for (std::int64_t row = 0; row < file.objects(); ++row) {
      // The first output to measure an object fixes its bin, so that all are compared alike.
      double& snr = snrs[planes[row]];
      if (std::isnan(snr)) snr = measured_snrs[row];
      const RestorationError error = restoration_error(file.stamp(row), truth.read(planes[row]));
      const auto number = std::ranges::count_if(
          edges, [&](std::int64_t edge) { return snr >= static_cast<double>(edge); });
      for (Bin* bin : {&bins[number], &all}) {
        bin->snrs.push_back(static_cast<float>(snr));
        bin->pixel_errors.push_back(error.pixel);
        bin->shape_errors.push_back(error.shape);
        bin->failed += (flags[row] & kNotRestored) != 0 ? 1 : 0;
      }
    }
    for (const auto& [number, bin] : bins) {
      const std::string label =
          fmt::format("{}..{}", number == 0 ? 0 : edges[number - 1],
                      number == std::ssize(edges) ? "" : fmt::to_string(edges[number]));
      table.rows.push_back(row_of(file, label, bin));
    }
    table.rows.push_back(row_of(file, "all", all));
  }
  return table;
}

}  // namespace skysharp::commands
