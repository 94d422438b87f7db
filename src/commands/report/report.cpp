#include "commands/report/report.hpp"

#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "commands/report/charts.hpp"
#include "commands/report/restoration.hpp"
#include "core/messages.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "math/statistics.hpp"
#include "plot/page.hpp"
#include "results/format.hpp"
#include "skysharp/core/error.hpp"
#include "views/object_views.hpp"

namespace skysharp::commands {
namespace {

using plot::Page;

/// The side of a gallery's picture. With the limit on --gallery, it keeps a page under 10 MB.
constexpr int kPanelSide = 104;
constexpr std::size_t kMostFieldsListed = 20;
constexpr std::size_t kMostGapsListed = 1000;

std::string percentage(double part, double whole) {
  return whole > 0 ? fmt::format("{:.2f}", 100 * part / whole) : "";
}

std::string rounded(double value) { return std::isnan(value) ? "" : fmt::format("{:.5g}", value); }

void add_overview(Page& page, results::OutputFile& file, const TableSummary& summary) {
  const results::Provenance run = results::read_provenance(file);
  const double seconds = file.get<double>(results::kWallSecondsName).at(0);
  const auto share = [&](std::int64_t count) {
    return fmt::format("{} ({}%)", count, percentage(count, std::max(file.objects(), 1L)));
  };
  std::string method = Fingerprint::parse(run.configuration).facts["method"];
  std::erase(method, '"');
  page.table({}, {{"Objects", fmt::to_string(file.objects())},
                  {"Fields", fmt::to_string(file.length("fields/objects"))},
                  {"Restored", share(summary.tally.restored)},
                  {"With no flag", share(summary.tally.unflagged)},
                  {"Method", fmt::format("{} ({}, {}), in skysharp {}", method, run.precision,
                                         run.instruction_set, file.get_text("run/version"))},
                  {"Ranks, threads", fmt::format("{}, {}", run.ranks, run.threads)},
                  {"Time", fmt::format("{}: {:.0f} objects a second", duration(seconds),
                                       file.objects() / seconds)}});
  page.listing("The run's options", run.configuration);
}

Page::Figure figure_of(results::OutputFile& file, std::int64_t row,
                       const views::ObjectViews& object) {
  Page::Figure figure;
  const Index side = std::max(object.light.rows, object.light.cols);
  for (const auto& [view, patch] : object.views) {
    const Box frame = (view == views::View::psf ? patch.box : object.light).resized(side, side);
    figure.panels.push_back(
        {views::kViewNames[std::to_underlying(view)], object.picture(view, frame, kPanelSide)});
  }
  figure.caption =
      fmt::format("id {} in field {} (row {}): SNR {:.0f}, chi2 {:.2f}, {} pixels",
                  file.cell<std::int64_t>("id", row), file.cell<std::int64_t>("field", row), row,
                  file.cell("snr", row), file.cell("chi2", row), side);
  for (auto flags = file.cell<Flags>("flags", row);
       const std::string& name : file.get_texts("run/flag_names")) {
    if (flags % 2 != 0) figure.caption += ", " + name;
    flags /= 2;
  }
  return figure;
}

void add_gallery(Page& page, results::OutputFile& file, const TableSummary& summary,
                 const Path& folder) {
  const std::array groups{std::pair("Typical: from low to high SNR", &summary.typical),
                          std::pair("Brightest: the highest SNR", &summary.brightest),
                          std::pair("Worst fitting: the highest chi-square", &summary.worst)};
  std::map<std::int64_t, Page::Figure> figures;
  for (const auto& group : groups) {
    for (const std::int64_t row : *group.second) figures[row];
  }
  if (figures.empty()) return;
  views::ViewReader reader(file, folder);
  std::string problem;
  for (auto& [row, figure] : figures) {
    views::ObjectViews object = reader.restored(row);
    try {
      reader.add_input(row, object);
    } catch (const InputError& error) {
      problem = error.what();
    }
    figure = figure_of(file, row, object);
  }

  page.section("Gallery");
  page.paragraph(
      "The observed view is what the method saw, without the sky or neighbours. Each view runs "
      "from 0 to its own peak on an asinh scale, and grey pixels are missing. The residual is the "
      "data less the result seen through the PSF, from -5 sigma in blue to +5 sigma in red.");
  if (!problem.empty()) page.warning("The gallery lacks some inputs: " + problem);
  for (const auto& [title, rows] : groups) {
    std::vector<Page::Figure> shown;
    for (const std::int64_t row : *rows) shown.push_back(figures[row]);
    page.heading(title);
    page.figures(shown, kPanelSide);
  }
}

void add_flags(Page& page, results::OutputFile& file, const TableSummary& summary) {
  const std::vector names = file.get_texts("run/flag_names");
  const std::vector meanings = file.get_texts("run/flag_meanings");
  std::vector<Page::Cells> rows;
  for (std::size_t i = 0;
       i < std::min({names.size(), meanings.size(), summary.tally.by_flag.size()}); ++i) {
    if (summary.tally.by_flag[i] == 0) continue;
    rows.push_back({names[i], fmt::to_string(1UL << i), fmt::to_string(summary.tally.by_flag[i]),
                    percentage(summary.tally.by_flag[i], file.objects()), meanings[i]});
  }
  page.section("Flags");
  if (rows.empty()) return page.paragraph("No object has a flag.");
  page.table({"Flag", "Value", "Objects", "%", "Meaning"}, rows);
}

void add_fields(Page& page, results::OutputFile& file, const TableSummary& summary) {
  const std::vector errors = file.get_texts("fields/error");
  const std::vector objects = file.get<std::int64_t>("fields/objects");
  const std::vector files = file.field_names();
  const std::vector<std::int64_t>& unrestored = summary.tally.unrestored_by_field;
  std::vector<std::int64_t> order(files.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t field) {
    return std::pair(!errors[field].empty(), unrestored[field]);
  });
  order.resize(std::min(order.size(), kMostFieldsListed));
  std::vector<Page::Cells> rows;
  rows.reserve(order.size());
  for (const std::int64_t field : order) {
    rows.push_back({fmt::to_string(field), files[field], fmt::to_string(objects[field]),
                    fmt::to_string(unrestored[field]), errors[field]});
  }
  page.section("Fields");
  page.charts(map_charts(summary));
  if (rows.size() < files.size())
    page.paragraph(fmt::format("The {} fields with the most failures:", rows.size()));
  page.table({"Field", "File", "Objects", "Not restored", "Error"}, rows);
}

void add_times(Page& page, results::OutputFile& file) {
  const std::vector<std::string> stages(kStageNames.begin(), kStageNames.end());
  const std::vector<Timings> by_rank = results::read_timings(file);
  const Image seconds =
      Pixels<double>::Map(by_rank[0].data(), std::ssize(by_rank), std::ssize(stages)).cast<float>();
  std::vector<Page::Cells> rows;
  for (Index stage = 0; stage < seconds.cols(); ++stage) {
    const double total = seconds.col(stage).sum();
    rows.push_back({stages[stage], fmt::format("{:.3f}", total), percentage(total, seconds.sum()),
                    fmt::format("{:.1f}", 1e6 * total / std::max(file.objects(), 1L))});
  }
  page.section("Time");
  page.charts(time_charts(seconds, stages));
  page.table({"Stage", "Seconds on all threads", "%", "Microseconds an object"}, rows);
}

void add_columns(Page& page, const TableSummary& summary) {
  std::vector<Page::Cells> rows;
  for (const results::ObjectTable::Description& column : summary.columns) {
    const Image& values = summary[column.name];
    const math::Distribution distribution(values);
    Page::Cells& cells = rows.emplace_back();
    cells = {column.name, percentage(values.isFinite().count(), values.size())};
    for (const double fraction : {0.05, 0.5, 0.95})
      cells.push_back(rounded(distribution.quantile(fraction)));
    cells.insert(cells.end(), {column.unit == "1" ? "" : column.unit, column.meaning});
  }
  page.section("Columns");
  page.table({"Column", "% known", "5th percentile", "Median", "95th", "Unit", "Meaning"}, rows);
}

void add_gaps(Page& page, const results::Tally& tally) {
  if (tally.gaps.empty()) return;
  page.warning("This output " + tally.extent_of_gaps() + ".");
  std::vector<Page::Cells> rows;
  for (const results::Gap& gap :
       std::span(tally.gaps).first(std::min(tally.gaps.size(), kMostGapsListed)))
    rows.push_back({fmt::to_string(gap.field),
                    gap.objects == 0 ? "all" : fmt::to_string(gap.missing), gap.cause});
  page.table({"Field", "Objects missing", "Cause"}, rows);
}

results::Tally add_run(Page& page, const ReportSettings& settings) {
  results::OutputFile file(settings.inputs[0]);
  const TableSummary summary(file, settings.gallery);
  add_gaps(page, summary.tally);
  add_overview(page, file, summary);
  add_gallery(page, file, summary, settings.folder);
  page.section("Distributions");
  page.paragraph("Each leaves out the 0.2% at either end.");
  if (summary.stride > 1) {
    page.paragraph(fmt::format("The charts and the columns' percentiles use one object in {}.",
                               summary.stride));
  }
  page.charts(distribution_charts(summary));
  add_flags(page, file, summary);
  add_fields(page, file, summary);
  add_times(page, file);
  add_columns(page, summary);
  return summary.tally;
}

}  // namespace

Options ReportSettings::options() {
  return {
      inputs_option(inputs, "An output of run, merge or restore"),
      {"output", &output, "The HTML file to write; by default the input's name, with .html"},
      {"gallery", &gallery, "The objects in each of the three galleries", {0, 36}},
      views::folder_option(folder),
      accept_gaps_option(accept_gaps),
      overwrite_option(overwrite),
  };
}

Outcome report(const parallel::World& world, const ReportSettings& settings) {
  world.on_root([&] {
    const Path& input = settings.inputs[0];
    if (settings.inputs.size() > 1)
      throw InputError(settings.inputs[1], "is a second input; join parts with merge first");
    const Path output =
        settings.output.empty() ? Path(input).replace_extension(".html") : settings.output;
    const io::Claim claim(output, settings.overwrite, settings.inputs);
    if (!io::has_extension(output, ".html")) throw InputError(output, "must end in .html");
    Page page("skysharp: " + input.filename().string());
    std::optional<results::Tally> tally;
    if (exists(input) && io::is_fits(input)) {
      add_restoration(page, input, settings.folder);
    } else {
      tally = add_run(page, settings);
    }
    for (const std::string& warning : page.warnings()) warn(warning);
    io::write_all(output, page.html());
    fmt::print("Wrote {}\n", output.string());
    if (tally) tally->require_no_gaps(input, settings.accept_gaps);
  });
  return Outcome::complete;
}

}  // namespace skysharp::commands
