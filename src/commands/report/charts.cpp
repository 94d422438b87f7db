#include "commands/report/charts.hpp"

#include <fmt/format.h>

#include "math/statistics.hpp"

namespace skysharp::commands {
namespace {

using plot::Axis;
using plot::Chart;
using Charts = std::vector<Chart>;

constexpr Index kHistogramBins = 48;
constexpr Index kMostBars = 64;

/// Equal steps along an axis.
struct Bins {
  Axis axis;
  Index count = 1;

  /// Negative if the value is off the axis, or NaN.
  [[nodiscard]] Index of(double value) const {
    if (!(value >= axis.low && value <= axis.high)) return -1;
    return std::min(static_cast<Index>(axis.fraction(value) * count), count - 1);
  }
  [[nodiscard]] double edge(double bin) const { return axis.at(bin / count); }
};

/// Spans all but the `tail` at either end. Empty if the values do not vary.
std::optional<Axis> axis_for(const std::string& label, const Image& values, double tail) {
  const math::Distribution distribution(values);
  const Axis axis{label, distribution.quantile(tail), distribution.quantile(1 - tail)};
  return axis.high > axis.low ? std::optional(axis) : std::nullopt;
}

/// The mean of the values in each cell; NaN where there are none.
Image means(const std::vector<Index>& cells, const Image& values, Index rows, Index cols) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(rows * cols);
  Eigen::ArrayXd counts = sums;
  for (Index i = 0; i < values.size(); ++i) {
    if (cells[i] < 0 || !std::isfinite(values(i))) continue;
    sums[cells[i]] += values(i);
    ++counts[cells[i]];
  }
  return (sums / counts).cast<float>().reshaped<Eigen::RowMajor>(rows, cols);
}

void add_histogram(Charts& charts, const TableSummary& summary, const std::string& title,
                   const std::string& unit, const std::vector<std::string>& names) {
  constexpr double kTail = 0.002;
  constexpr double kWideRange = 20;
  Image values(names.size(), summary.unrestored.size());
  for (Index series = 0; series < values.rows(); ++series)
    values.row(series) = summary[names[series]];
  std::optional<Axis> x = axis_for(unit, values, kTail);
  if (!x) return;
  x->logarithmic = x->low > 0 && x->high > kWideRange * x->low;
  const Bins bins{*x, kHistogramBins};
  Eigen::ArrayXXd counts = Eigen::ArrayXXd::Zero(bins.count, std::ssize(names));
  for (Index series = 0; series < counts.cols(); ++series) {
    for (const float value : values.row(series)) {
      if (const Index bin = bins.of(value); bin >= 0) counts(bin, series) += summary.stride;
    }
  }
  Chart& chart = charts.emplace_back(title, *x, Axis{"Objects", 0, 1.05 * counts.maxCoeff()});
  for (Index series = 0; series < counts.cols(); ++series) {
    std::vector<double> across;
    std::vector<double> up;
    for (Index bin = 0; bin < bins.count; ++bin) {
      across.insert(across.end(), {bins.edge(bin), bins.edge(bin + 1)});
      up.insert(up.end(), 2, counts(bin, series));
    }
    chart.line(across, up, plot::colour(series));
    chart.legend(names[series], plot::colour(series));
  }
}

/// The objects, sorted into a grid by two of their coordinates.
class Map {
 public:
  Map(const Axis& x_axis, const Axis& y_axis, const Image& x, const Image& y) {
    constexpr double kObjectsInCell = 12;
    const Index side = std::clamp<Index>(std::lround(std::sqrt(x.size() / kObjectsInCell)), 2, 20);
    across_ = {x_axis, side};
    up_ = {y_axis, side};
    for (Index i = 0; i < x.size(); ++i) {
      const Index col = across_.of(x(i));
      const Index row = up_.of(y(i));
      cells_.push_back(std::min(row, col) < 0 ? -1 : row * side + col);
    }
  }

  [[nodiscard]] Chart shaded(const std::string& title, const Image& values) const {
    const Image mean = mean_of(values);
    const math::Distribution distribution(mean);
    const double low = distribution.quantile(0);
    const double high = distribution.quantile(1);
    Chart chart(title, across_.axis, up_.axis);
    for_each_cell(mean, [&](Index row, Index col) {
      chart.box(across_.edge(col), across_.edge(col + 1), up_.edge(row), up_.edge(row + 1),
                plot::shade((mean(row, col) - low) / (high - low)));
    });
    for (const double along : {0., 0.5, 1.}) {
      if (along == 0 ? std::isfinite(low) : high > low)
        chart.legend(fmt::format("{:.4g}", std::lerp(low, high, along)), plot::shade(along));
    }
    return chart;
  }

  /// A line in each cell along the major axis, whose length is in proportion to |g|.
  [[nodiscard]] Chart whiskers(const std::string& title, const Image& g1, const Image& g2) const {
    const Image real = mean_of(g1);
    const Image imaginary = mean_of(g2);
    const Image size = (real.square() + imaginary.square()).sqrt();
    const double longest = largest_magnitude(size);
    Chart chart(title, across_.axis, up_.axis);
    chart.legend(fmt::format("longest: |g| = {:.2g}", longest), plot::colour(0));
    for_each_cell(size, [&](Index row, Index col) {
      const double angle = std::atan2(imaginary(row, col), real(row, col)) / 2;
      chart.whisker(across_.edge(col + 0.5), up_.edge(row + 0.5), angle,
                    size(row, col) / longest / up_.count, plot::colour(0));
    });
    return chart;
  }

 private:
  [[nodiscard]] Image mean_of(const Image& values) const {
    return means(cells_, values, up_.count, across_.count);
  }
  static void for_each_cell(const Image& values, const std::function<void(Index, Index)>& visit) {
    for (Index i = 0; i < values.size(); ++i) {
      if (std::isfinite(values(i))) visit(i / values.cols(), i % values.cols());
    }
  }

  Bins across_;
  Bins up_;
  std::vector<Index> cells_;
};

std::optional<Map> map_of(const std::string& x_label, const Image& x, const std::string& y_label,
                          const Image& y) {
  /// So that a few wild positions do not squeeze the others into one cell.
  constexpr double kTail = 1e-4;
  const auto x_axis = axis_for(x_label, x, kTail);
  const auto y_axis = axis_for(y_label, y, kTail);
  if (!x_axis || !y_axis) return std::nullopt;
  return Map(*x_axis, *y_axis, x, y);
}

/// From -180 degrees, if that keeps fields on both sides of 0 together.
Image unwrapped(const Image& ra) {
  const Image centred = (ra > 180).select(ra - 360, ra);
  const auto span = [](const Image& angles) {
    const math::Distribution distribution(angles);
    return distribution.quantile(1) - distribution.quantile(0);
  };
  return span(centred) < span(ra) - 1 ? centred : ra;
}

/// The mean of `values` for runs of consecutive whole numbers in `order`.
void add_trend(Charts& charts, const std::string& title, const std::string& label,
               const Image& order, const Image& values) {
  constexpr double kMostPoints = 200;
  const std::optional<Axis> range = axis_for(label, order, 0);
  if (!range || !values.isFinite().any()) return;
  const Bins bins{{label, range->low - 0.5, range->high + 0.5},
                  std::lround(std::min(range->high - range->low + 1, kMostPoints))};
  std::vector<Index> cells;
  for (const float position : order.row(0)) cells.push_back(bins.of(position));
  const Image mean = means(cells, values, 1, bins.count);
  const double highest = largest_magnitude(mean);
  Chart& chart = charts.emplace_back(title, plot::counting(bins.axis),
                                     Axis{"", 0, highest > 0 ? 1.1 * highest : 1});
  for (Index bin = 0; bin < bins.count; ++bin) {
    if (std::isfinite(mean(bin))) chart.dot(bins.edge(bin + 0.5), mean(bin), plot::colour(0), 2.5);
  }
}

}  // namespace

Charts distribution_charts(const TableSummary& summary) {
  Charts charts;
  add_histogram(charts, summary, "Signal to noise", "", {"snr"});
  add_histogram(charts, summary, "Size", "Sigma in pixels", {"size"});
  add_histogram(charts, summary, "Shape", "Reduced shear", {"g1", "g2"});
  add_histogram(charts, summary, "Fit to the data", "Chi-square for each pixel", {"chi2"});
  add_histogram(charts, summary, "Flux", "The image's units", {"flux"});
  add_histogram(charts, summary, "Size of the PSF", "Sigma in pixels", {"psf_size"});
  return charts;
}

Charts map_charts(const TableSummary& summary) {
  const std::string psf_title = "PSF sigma in pixels";
  const Image& psf_size = summary["psf_size"];
  const bool any_failed = (summary.unrestored > 0).any();
  const std::string failure_title = any_failed ? "Percentage not restored" : "Percentage flagged";
  const Image failures =
      100 * (any_failed ? summary.unrestored : Image((summary["flags"] > 0).cast<float>()));
  Charts charts;
  if (const auto map = map_of("x, in any field", summary["x"], "y", summary["y"])) {
    charts.push_back(map->shaded(psf_title, psf_size));
    charts.push_back(map->whiskers("PSF shape", summary["psf_g1"], summary["psf_g2"]));
    charts.push_back(map->shaded(failure_title, failures));
  }
  const bool survey = (summary["field"] > 0).any();
  const auto sky =
      survey ? map_of("RA", unwrapped(summary["ra"]), "Dec", summary["dec"]) : std::nullopt;
  if (sky) {
    charts.push_back(sky->shaded(psf_title + ", on the sky", psf_size));
    charts.push_back(sky->shaded(failure_title + ", on the sky", failures));
  }
  if (!survey && !charts.empty()) return charts;
  const Image& order = summary[survey ? "field" : "input_row"];
  add_trend(charts, psf_title, survey ? "Field" : "Stamp", order, psf_size);
  add_trend(charts, failure_title, survey ? "Field" : "Stamp", order, failures);
  return charts;
}

Charts time_charts(const Image& seconds, const std::vector<std::string>& stages) {
  const Index group = divide_up(seconds.rows(), kMostBars);
  const double longest = seconds.rowwise().sum().maxCoeff();
  Chart by_rank(group == 1 ? "Each rank" : fmt::format("The mean of each {} ranks", group),
                plot::counting({"Rank", -0.5, seconds.rows() - 0.5}),
                {"Seconds, summed over threads", 0, 1.05 * longest});
  for (Index first = 0; first < seconds.rows(); first += group) {
    const Index count = std::min(group, seconds.rows() - first);
    double below = 0;
    for (Index stage = 0; stage < seconds.cols(); ++stage) {
      const double above = below + seconds.col(stage).segment(first, count).mean();
      by_rank.box(first - 0.4, first + count - 0.6, below, above, plot::colour(stage));
      below = above;
    }
  }

  const Image shares = 100 * seconds.colwise().sum() / seconds.sum();
  Chart by_stage("Each stage", {"Percentage of the time", 0, 1.1 * shares.maxCoeff()},
                 {.label = "", .low = -0.5, .high = seconds.cols() - 0.5, .names = stages});
  for (Index stage = 0; stage < seconds.cols(); ++stage)
    by_stage.box(0, shares(stage), stage - 0.4, stage + 0.4, plot::colour(stage));
  return {by_stage, by_rank};
}

}  // namespace skysharp::commands
