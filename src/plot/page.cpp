#include "plot/page.hpp"

#include <cereal/external/base64.hpp>
#include <fmt/format.h>

#include "core/text.hpp"

namespace skysharp::plot {
namespace {

constexpr const char* kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 1340px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc }
nav a { margin-right: 1.2em; color: #0072b2 }
p { max-width: 56em }
.warning { padding: .4em .8em; background: #fff3d6 }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .15em 1.4em .15em 0; text-align: left; vertical-align: top }
th, .number { white-space: nowrap }
tr + tr { border-top: 1px solid #eee }
.number { text-align: right; font-variant-numeric: tabular-nums }
.row { display: flex; flex-wrap: wrap; gap: 14px 8px; margin: 12px 0 }
figure { margin: 0 12px 0 0; font-size: 13px }
figure div { display: flex; gap: 3px }
figure span { color: #666 }
figcaption { contain: inline-size }
img { display: block; max-width: 100%; image-rendering: pixelated }
pre { white-space: pre-wrap; font-size: 13px }
)";

std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, escaped(text));
}

std::string base64(std::string_view bytes) {
  return cereal::base64::encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace

void Page::section(const std::string& name) {
  contents_ += element("a", name, fmt::format(R"( href="#{}")", escaped(name)));
  body_ += element("h2", name, fmt::format(R"( id="{}")", escaped(name))) + "\n";
}

void Page::heading(const std::string& text) { body_ += element("h3", text) + "\n"; }
void Page::paragraph(const std::string& text) { body_ += element("p", text) + "\n"; }

void Page::warning(const std::string& text) {
  body_ += element("p", warnings_.emplace_back(text), R"( class="warning")") + "\n";
}

void Page::listing(const std::string& summary, const std::string& text) {
  body_ += "<details>" + element("summary", summary) + element("pre", text) + "</details>\n";
}

void Page::table(const Cells& headings, const std::vector<Cells>& rows) {
  const auto alignment = [&](std::size_t column) {
    const bool numeric = !headings.empty() && std::ranges::all_of(rows, [&](const Cells& row) {
      return row[column].empty() || parse_number<double>(row[column]);
    });
    return numeric ? R"( class="number")" : "";
  };
  body_ += "<table><tr>";
  for (std::size_t i = 0; i < headings.size(); ++i)
    body_ += element("th", headings[i], alignment(i));
  for (const Cells& row : rows) {
    body_ += "</tr>\n<tr>";
    for (std::size_t i = 0; i < row.size(); ++i)
      body_ += element(i == 0 ? "th" : "td", row[i], alignment(i));
  }
  body_ += "</tr></table>\n";
}

void Page::charts(const std::vector<Chart>& charts) {
  body_ += R"(<div class="row">)";
  for (const Chart& chart : charts) body_ += chart.svg() + "\n";
  body_ += "</div>\n";
}

void Page::figures(const std::vector<Figure>& figures, int width) {
  body_ += R"(<div class="row">)";
  for (const Figure& figure : figures) {
    body_ += "<figure><div>";
    for (const Panel& panel : figure.panels) {
      body_ += fmt::format(
          R"(<span>{0}<img alt="{0}" width="{1}" src="data:image/png;base64,{2}"></span>)",
          escaped(panel.label), width, base64(png(panel.picture)));
    }
    body_ += "</div>" + element("figcaption", figure.caption) + "</figure>\n";
  }
  body_ += "</div>\n";
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
{}
<style>{}</style>
{}
<nav>{}</nav>
{}</html>
)",
                     element("title", title_), kStyle, element("h1", title_), contents_, body_);
}

}  // namespace skysharp::plot
