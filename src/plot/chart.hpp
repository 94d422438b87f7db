#pragma once

#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skysharp::plot {

/// Makes any text safe within HTML or SVG, in an element or an attribute.
std::string escaped(std::string_view text);

/// The colour of the n-th series.
const char* colour(std::size_t series);
/// From dark blue at 0 to yellow at 1.
std::string shade(double fraction);

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<double> ticks{};       ///< round numbers if it is empty
  std::vector<std::string> names{};  ///< if any, they stand at 0, 1, 2, ... in place of numbers

  /// 0 at `low` and 1 at `high`, and the reverse.
  [[nodiscard]] double fraction(double value) const {
    return logarithmic ? std::log(value / low) / std::log(high / low)
                       : (value - low) / (high - low);
  }
  [[nodiscard]] double at(double fraction) const {
    return logarithmic ? low * std::pow(high / low, fraction) : std::lerp(low, high, fraction);
  }
};

/// The same axis, with ticks at whole numbers alone.
Axis counting(Axis axis);

/// One pair of axes, drawn as SVG. Positions are in the axes' units.
class Chart {
 public:
  static constexpr int kWidth = 440;
  static constexpr int kHeight = 310;

  Chart(const std::string& title, Axis x, Axis y);

  void line(std::span<const double> x, std::span<const double> y, std::string_view colour,
            bool dashed = false);
  void box(double left, double right, double bottom, double top, std::string_view colour);
  void dot(double x, double y, std::string_view colour, double radius = 3.5);
  /// A line through (x, y), at `angle` from the x axis. Its `length` is a share of the height.
  void whisker(double x, double y, double angle, double length, std::string_view colour);
  /// Adds an entry to the row under the title.
  void legend(const std::string& name, std::string_view colour);

  /// An svg element, `offset` pixels from the left of any that holds it.
  [[nodiscard]] std::string svg(int offset = 0) const;

 private:
  [[nodiscard]] double across(double x) const;
  [[nodiscard]] double down(double y) const;

  Axis x_;
  Axis y_;
  std::string body_;
  int legend_width_ = 0;
};

/// A document that holds the charts side by side.
std::string svg_row(std::span<const Chart> charts);

}  // namespace skysharp::plot
