#include "plot/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

namespace skysharp::plot {
namespace {

constexpr int kLeft = 68;
constexpr int kRight = Chart::kWidth - 16;
constexpr int kTop = 46;
constexpr int kBottom = Chart::kHeight - 44;

double confined(double fraction) {
  return std::isfinite(fraction) ? std::clamp(fraction, 0., 1.) : 0;
}

std::vector<double> ticks_of(const Axis& axis) {
  std::vector<double> ticks = axis.ticks;
  for (std::size_t i = 0; i < axis.names.size(); ++i) ticks.push_back(i);
  if (!ticks.empty() || !(axis.high > axis.low)) return ticks;
  if (axis.logarithmic && axis.high > 8 * axis.low) {
    for (int power = std::floor(std::log10(axis.low)); power <= std::log10(axis.high); ++power) {
      ticks.push_back(std::pow(10., power));
      if (axis.high < 1e3 * axis.low) ticks.push_back(3 * ticks.back());
    }
  } else {
    const double rough = (axis.high - axis.low) / 7;
    double step = std::pow(10., std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : 2;
    for (int i = 0; i < 10; ++i) ticks.push_back((std::floor(axis.low / step) + i) * step);
  }
  std::erase_if(ticks, [&](double tick) { return tick < axis.low || tick > axis.high; });
  return ticks;
}

std::string name_of(const Axis& axis, double tick) {
  return axis.names.empty() ? fmt::format("{:g}", tick) : axis.names[std::lround(tick)];
}

std::string text(double x, double y, std::string_view content, const char* style) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, style, escaped(content));
}

std::string rectangle(double x, double y, double width, double height, std::string_view fill) {
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x,
                     y, width, height, fill);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("&<>\"'").contains(c)) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c;
    }
  }
  return safe;
}

Axis counting(Axis axis) {
  axis.ticks = ticks_of(axis);
  std::erase_if(axis.ticks, [](double tick) { return std::abs(tick - std::round(tick)) > 1e-6; });
  return axis;
}

const char* colour(std::size_t series) {
  // Okabe and Ito's, which the colour-blind can tell apart.
  constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                "#56b4e9", "#d55e00", "#f0e442", "#999999"};
  return kColours[series % kColours.size()];
}

std::string shade(double fraction) {
  const double f = confined(fraction);
  return fmt::format("rgb({:.0f},{:.0f},{:.0f})", 30 + 220 * f * f, 30 + 195 * f, 130 - 90 * f * f);
}

Chart::Chart(const std::string& title, Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  constexpr const char* kCentred = R"(text-anchor="middle")";
  constexpr const char* kGrid = "#e2e2e2";
  body_ = rectangle(0, 0, kWidth, kHeight, "white") +
          text(kLeft, 18, title, R"(font-weight="bold" font-size="13")") +
          text((kLeft + kRight) / 2., kHeight - 8, x_.label, kCentred) +
          text(-(kTop + kBottom) / 2., 14, y_.label,
               R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  for (const double tick : ticks_of(x_)) {
    body_ += rectangle(across(tick) - 0.5, kTop, 1, kBottom - kTop, kGrid) +
             text(across(tick), kBottom + 16, name_of(x_, tick), kCentred);
  }
  for (const double tick : ticks_of(y_)) {
    body_ += rectangle(kLeft, down(tick) - 0.5, kRight - kLeft, 1, kGrid) +
             text(kLeft - 5, down(tick) + 4, name_of(y_, tick), R"(text-anchor="end")");
  }
}

double Chart::across(double x) const { return kLeft + (kRight - kLeft) * confined(x_.fraction(x)); }
double Chart::down(double y) const { return kBottom - (kBottom - kTop) * confined(y_.fraction(y)); }

void Chart::line(std::span<const double> x, std::span<const double> y, std::string_view colour,
                 bool dashed) {
  std::string points;
  for (std::size_t i = 0; i < x.size(); ++i)
    points += fmt::format("{:.1f},{:.1f} ", across(x[i]), down(y[i]));
  body_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"{}/>)",
                       points, colour, dashed ? R"( stroke-dasharray="5 4")" : "");
}

void Chart::box(double left, double right, double bottom, double top, std::string_view colour) {
  body_ += rectangle(std::min(across(left), across(right)), down(top),
                     std::abs(across(right) - across(left)), down(bottom) - down(top), colour);
}

void Chart::dot(double x, double y, std::string_view colour, double radius) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", across(x), down(y),
                       radius, colour);
}

void Chart::whisker(double x, double y, double angle, double length, std::string_view colour) {
  const double half = std::isfinite(length) ? length * (kBottom - kTop) / 2 : 0;
  body_ += fmt::format(
      R"svg(<path d="M{:.1f} 0H{:.1f}" transform="translate({:.1f} {:.1f}) rotate({:.0f})" stroke="{}" stroke-width="2"/>)svg",
      -half, half, across(x), down(y), -angle * 180 / std::numbers::pi, colour);
}

void Chart::legend(const std::string& name, std::string_view colour) {
  const int left = kLeft + legend_width_;
  body_ += rectangle(left, 27, 10, 10, colour) + text(left + 13, 36, name, "");
  legend_width_ += 22 + 6 * static_cast<int>(name.size());
}

std::string Chart::svg(int offset) const {
  return fmt::format(
      R"(<svg x="{}" width="{}" height="{}" font-family="sans-serif" font-size="11">{}</svg>)",
      offset, kWidth, kHeight, body_);
}

std::string svg_row(std::span<const Chart> charts) {
  std::string body;
  for (int i = 0; const Chart& chart : charts) body += chart.svg(Chart::kWidth * i++) + "\n";
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\">\n{}</svg>\n",
      Chart::kWidth * charts.size(), Chart::kHeight, body);
}

}  // namespace skysharp::plot
