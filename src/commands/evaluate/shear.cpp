#include "commands/evaluate/shear.hpp"

#include <set>

#include <fmt/format.h>

#include "commands/evaluate/truth.hpp"
#include "results/object_table.hpp"
#include "results/tally.hpp"
#include "shear/response.hpp"
#include "shear/statistics.hpp"
#include "skysharp/core/error.hpp"
#include "survey/selection.hpp"

namespace skysharp::commands {
namespace {

/// The jackknife's blocks are runs of an output's rows, which keeps each field's objects together.
/// In a simulation each four rows of a catalogue share a block instead, in all fields and outputs,
/// since they are the copies of a galaxy with which it cancels noise.
constexpr std::int64_t kBlocks = 100;
constexpr std::int64_t kRowsTogether = 4;
constexpr std::array kTruthNames{"TRUE_G1", "TRUE_G2"};
/// Columns that a shear changes, and that have no sheared versions.
constexpr std::array kUncorrected{"snr",      "flux",     "restored_flux", "size",    "sky_size",
                                  "g1",       "g2",       "sky_g1",        "sky_g2",  "size_error",
                                  "g1_error", "g2_error", "shear_g1",      "shear_g2"};

/// A view of a table in which a column stands for its version with `suffix`, if it has one.
class Version final : public io::TableReader {
 public:
  /// Adds the names of the columns that are read to `used`.
  Version(const TableReader& table, std::string suffix, std::set<std::string>& used)
      : TableReader(table.name()), table_(table), suffix_(std::move(suffix)), used_(used) {
    for (const std::string& name : table.names()) headings_.push_back({name});
  }

  [[nodiscard]] std::int64_t rows() const override { return table_.rows(); }
  [[nodiscard]] std::vector<double> numbers(Column column) const override {
    return table_.numbers(version_of(column));
  }
  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(Column column) const override {
    return table_.integers(version_of(column));
  }

 private:
  [[nodiscard]] Column version_of(Column column) const {
    const std::string& name = headings_[column.index].name;
    used_.insert(name);
    return table_.find({name + suffix_}).value_or(column);
  }

  const TableReader& table_;
  std::string suffix_;
  std::set<std::string>& used_;
};

/// Zero for the rows that fail the cuts.
std::vector<double> weights_of(const io::TableReader& table, const EvaluateSettings& settings) {
  const std::vector snrs = table.numbers(table.require({"shear_snr"}));
  const std::vector given = settings.weight_column.empty()
                                ? std::vector(snrs.size(), 1.)
                                : table.numbers(table.require({settings.weight_column}));
  std::vector<double> weights(snrs.size());
  for (const std::int64_t row : survey::select_rows(table, settings.select)) {
    if (given[row] < 0) throw InputError(table.name(), settings.weight_column + " is negative");
    const double noise = settings.half_weight_snr > 0 ? settings.half_weight_snr / snrs[row] : 0;
    const double weight = given[row] / (1 + noise * noise);
    weights[row] = std::isfinite(weight) ? weight : 0;
  }
  return weights;
}

/// For each of the output's rows; empty if the truth is not known.
std::vector<double> true_shear(results::OutputFile& file, const Path& truth,
                               const std::string& name) {
  if (truth.empty()) return file.has("objects/" + name) ? file.column(name) : std::vector<double>();
  const std::unique_ptr<io::TableReader> table = io::open_table(io::Location::parse(truth));
  const std::vector all = table->numbers(table->require({name}));
  std::vector<double> values;
  for (const std::int64_t row : rows_in_truth(file, truth, table->rows()))
    values.push_back(all[row]);
  return values;
}

struct Sample {
  shear::ShearStatistics statistics{kBlocks};
  std::int64_t objects = 0;
  bool truth_known = true;
  std::set<std::string> used_columns;
};

void add_output(const Path& path, const EvaluateSettings& settings, Sample& sample) {
  results::OutputFile file(path);
  results::warn_of_gaps(file);
  if (!file.has("objects/shear_g1")) throw InputError(path, "was made without --shear");
  const std::array truth{true_shear(file, settings.truth, kTruthNames[0]),
                         true_shear(file, settings.truth, kTruthNames[1])};
  const bool known =
      std::ssize(truth[0]) == file.objects() && std::ssize(truth[1]) == file.objects();
  sample.truth_known = sample.truth_known && known;
  results::ObjectTable table(file);
  file.for_each_batch([&](std::int64_t first, std::int64_t count) {
    table.move_to(first, count);
    const auto read = [&](auto... names) {
      return std::array{file.column<double>(names, first, count)...};
    };
    const auto weigh = [&](auto... suffixes) {
      return std::array{weights_of(Version(table, suffixes, sample.used_columns), settings)...};
    };
    const auto [g1, g2, psf_g1, psf_g2] = read("shear_g1", "shear_g2", "psf_g1", "psf_g2");
    const auto [r11, r12, r21, r22] = read("shear_r11", "shear_r12", "shear_r21", "shear_r22");
    const auto [weight, up1, down1, up2, down2] = weigh("", "_1p", "_1m", "_2p", "_2m");
    const std::vector input_rows = file.column<std::int64_t>("input_row", first, count);
    for (std::int64_t i = 0; i < count; ++i) {
      shear::ShearSample object{
          {g1[i], g2[i]},
          Eigen::Matrix2d{{r11[i], r12[i]}, {r21[i], r22[i]}},
          weight[i],
          Eigen::Vector2d(up1[i] - down1[i], up2[i] - down2[i]) / (2 * shear::kShearStep)};
      if (!object.estimate.allFinite() || !object.response.allFinite()) continue;
      if (std::isfinite(psf_g1[i])) object.psf_g = {psf_g1[i], psf_g2[i]};
      if (known) object.true_g = {truth[0][first + i], truth[1][first + i]};
      sample.statistics.add(known
                                ? std::max<std::int64_t>(input_rows[i], 0) / kRowsTogether % kBlocks
                                : (first + i) * kBlocks / file.objects(),
                            object);
      sample.objects += weight[i] > 0 ? 1 : 0;
    }
  });
}

}  // namespace

ResultTable evaluate_shear(const EvaluateSettings& settings) {
  Sample sample;
  for (const Path& path : settings.inputs) add_output(path, settings, sample);
  if (sample.objects == 0)
    throw InputError(settings.inputs[0], "no object passes the cuts with a weight above 0");
  for (const char* name : kUncorrected) {
    if (!sample.used_columns.contains(name)) continue;
    warn(
        fmt::format("a cut or weight on {} biases the shear; those on shear_snr and "
                    "shear_size are corrected",
                    name));
  }

  const shear::ShearSummary summary = sample.statistics.summary();
  ResultTable table{{"quantity", "value", "error"},
                    {{"objects", fmt::to_string(sample.objects), "0"}}};
  const auto add = [&](const char* name, const std::array<shear::Measured, 2>& pair) {
    for (const int i : {0, 1}) {
      if (std::isnan(pair[i].value)) continue;
      table.rows.push_back({fmt::format("{}{}", name, i + 1), fmt::format("{:.5f}", pair[i].value),
                            fmt::format("{:.5f}", pair[i].error)});
    }
  };
  add("g", summary.shear);
  add("response", summary.response);
  add("selection_response", summary.selection_response);
  if (sample.truth_known) {
    add("m", summary.m);
    add("c", summary.c);
  }
  add("leakage", summary.leakage);
  return table;
}

}  // namespace skysharp::commands
