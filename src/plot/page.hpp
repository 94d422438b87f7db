#pragma once

#include <string>
#include <vector>

#include "plot/chart.hpp"
#include "plot/picture.hpp"

namespace skysharp::plot {

/// One HTML file that needs no other, and has no script. All text that it is given stays text.
class Page {
 public:
  using Cells = std::vector<std::string>;

  struct Panel {
    std::string label;
    Picture picture;
  };
  /// Pictures side by side, over one caption.
  struct Figure {
    std::vector<Panel> panels;
    std::string caption;
  };

  explicit Page(std::string title) : title_(std::move(title)) {}

  /// Starts a section, and lists it at the top of the page.
  void section(const std::string& name);
  void heading(const std::string& text);
  void paragraph(const std::string& text);
  /// A paragraph that stands out, and is also kept among the `warnings`.
  void warning(const std::string& text);
  /// Lines that are folded away under `summary`.
  void listing(const std::string& summary, const std::string& text);
  /// With no `headings`, each row is a name and its value.
  void table(const Cells& headings, const std::vector<Cells>& rows);
  void charts(const std::vector<Chart>& charts);
  /// Each picture is shown `width` pixels wide.
  void figures(const std::vector<Figure>& figures, int width);

  [[nodiscard]] std::string html() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::string title_;
  std::string contents_;
  std::string body_;
  std::vector<std::string> warnings_;
};

}  // namespace skysharp::plot
