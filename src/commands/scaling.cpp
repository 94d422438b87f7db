#include "commands/scaling.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "commands/shared/result_table.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "plot/chart.hpp"
#include "results/format.hpp"
#include "results/output_file.hpp"

namespace skysharp::commands {
namespace {

enum Activity : std::uint8_t { reading, computing, waiting, writing, other };
constexpr std::array kActivities{"reading", "computing", "waiting", "writing", "other"};

Activity activity_of(Stage stage) {
  if (stage == Stage::read) return reading;
  if (stage == Stage::wait) return waiting;
  return stage == Stage::write || stage == Stage::checkpoint ? writing : computing;
}

struct TimedRun {
  std::int64_t ranks = 0;
  std::int64_t threads = 0;
  std::int64_t objects = 0;
  double seconds = 0;
  /// Of the cores' time. The last is planning and finishing the table.
  std::array<double, kActivities.size()> shares{};
  double speed_up = 0;
  double efficiency = 0;

  [[nodiscard]] double cores() const { return static_cast<double>(ranks * threads); }
  [[nodiscard]] double rate() const { return static_cast<double>(objects) / seconds; }
};

TimedRun read_trial(const Path& path) {
  results::OutputFile file(path);
  const results::Provenance provenance = results::read_provenance(file);
  TimedRun trial{provenance.ranks, provenance.threads, file.objects(),
                 file.get<double>(results::kWallSecondsName).at(0)};
  for (const Timings& rank : results::read_timings(file)) {
    for (std::size_t i = 0; i < rank.size(); ++i)
      trial.shares[activity_of(static_cast<Stage>(i))] += rank[i] / (trial.seconds * trial.cores());
  }
  trial.shares[other] = std::max(1 - std::reduce(trial.shares.begin(), trial.shares.end()), 0.);
  return trial;
}

ResultTable table_of(const std::vector<TimedRun>& trials) {
  ResultTable table{{"ranks", "threads", "objects", "seconds", "speed_up", "efficiency"}};
  table.names.insert(table.names.end(), kActivities.begin(), kActivities.end());
  for (const TimedRun& trial : trials) {
    std::vector cells{fmt::to_string(trial.ranks), fmt::to_string(trial.threads),
                      fmt::to_string(trial.objects)};
    for (const double value : {trial.seconds, trial.speed_up, trial.efficiency})
      cells.push_back(fmt::format("{:.3f}", value));
    for (const double share : trial.shares) cells.push_back(fmt::format("{:.3f}", share));
    table.rows.push_back(cells);
  }
  return table;
}

std::string plot_of(const std::vector<TimedRun>& trials) {
  std::vector<double> cores;
  cores.reserve(trials.size());
  for (const TimedRun& trial : trials) cores.push_back(trial.cores());
  const plot::Axis x{"Cores", cores.front() / 1.5, cores.back() * 1.5, true, cores};
  std::vector<double> ideal = cores;
  for (double& value : ideal) value /= cores.front();
  std::array charts{plot::Chart("Speed-up", x, {"", 0.7, ideal.back() * 1.5, true, ideal}),
                    plot::Chart("Efficiency", x, {"", 0, 1.1}),
                    plot::Chart("Share of the cores' time", x, {"", 0, 1})};
  charts[0].line(cores, ideal, "gray", /*dashed=*/true);
  charts[0].legend("ideal", "gray");
  for (int i = 0; const auto measure : {&TimedRun::speed_up, &TimedRun::efficiency}) {
    std::vector<double> values;
    for (const TimedRun& trial : trials) {
      charts[i].dot(trial.cores(), values.emplace_back(trial.*measure), plot::colour(0));
    }
    charts[i++].line(cores, values, plot::colour(0));
  }
  for (std::size_t i = 0; i < kActivities.size(); ++i) {
    charts[2].legend(kActivities[i], plot::colour(i));
    for (const TimedRun& trial : trials) {
      const double below = std::reduce(trial.shares.begin(), trial.shares.begin() + i);
      charts[2].box(trial.cores() / 1.15, trial.cores() * 1.15, below, below + trial.shares[i],
                    plot::colour(i));
    }
  }
  return plot::svg_row(charts);
}

}  // namespace

Options ScalingSettings::options() {
  return {inputs_option(inputs, "Outputs of uninterrupted runs on different numbers of cores"),
          {"output", &output, "Also write the table to FILE.csv and a plot to FILE.svg"},
          overwrite_option(overwrite)};
}

Outcome scaling(const parallel::World& world, const ScalingSettings& settings) {
  world.on_root([&] {
    std::vector trials(std::from_range, settings.inputs | std::views::transform(read_trial));
    std::ranges::stable_sort(trials, {}, &TimedRun::cores);
    for (TimedRun& trial : trials) {
      trial.speed_up = trial.rate() / trials.front().rate();
      trial.efficiency = trial.speed_up * trials.front().cores() / trial.cores();
    }
    fmt::print("{}", table_of(trials).aligned());
    if (settings.output.empty()) return;
    const Path table = settings.output.string() + ".csv";
    const Path plot = settings.output.string() + ".svg";
    const io::Claim table_claim(table, settings.overwrite);
    const io::Claim plot_claim(plot, settings.overwrite);
    io::write_all(table, table_of(trials).csv());
    io::write_all(plot, plot_of(trials));
    fmt::print("Wrote {} and {}\n", table.string(), plot.string());
  });
  return Outcome::complete;
}

}  // namespace skysharp::commands
