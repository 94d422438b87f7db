#include "skysharp/pipeline/report.hpp"

#include <numeric>

#include <fmt/format.h>

#include "layout.hpp"
#include "portrait.hpp"
#include "progress.hpp"
#include "report_charts.hpp"
#include "report_restoration.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/claim.hpp"
#include "skysharp/io/files.hpp"
#include "skysharp/io/fits.hpp"
#include "skysharp/math/statistics.hpp"
#include "skysharp/plot/page.hpp"

namespace skysharp::pipeline {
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

void add_overview(Page& page, OutputFile& file, const Census& census) {
  const Provenance run = read_provenance(file);
  const double seconds = file.get<double>(kWallSecondsName).at(0);
  const auto share = [&](std::int64_t count) {
    return fmt::format("{} ({}%)", count, percentage(count, std::max(file.objects(), 1L)));
  };
  std::string method = Fingerprint::parse(run.configuration).facts["method"];
  std::erase(method, '"');
  page.table({}, {{"Objects", fmt::to_string(file.objects())},
                  {"Fields", fmt::to_string(file.length("fields/objects"))},
                  {"Restored", share(census.tally.restored)},
                  {"With no flag", share(census.tally.unflagged)},
                  {"Method", fmt::format("{} ({}, {}), in skysharp {}", method, run.precision,
                                         run.instruction_set, file.get_text("run/version"))},
                  {"Ranks, threads", fmt::format("{}, {}", run.ranks, run.threads)},
                  {"Time", fmt::format("{}: {:.0f} objects a second", duration(seconds),
                                       file.objects() / seconds)}});
  page.listing("The run's options", run.configuration);
}

Page::Figure figure_of(OutputFile& file, std::int64_t row, const Portrait& portrait) {
  Page::Figure figure;
  const Index side = std::max(portrait.light.rows, portrait.light.cols);
  for (const auto& [view, patch] : portrait.views) {
    const Box frame = (view == View::psf ? patch.box : portrait.light).resized(side, side);
    figure.panels.push_back(
        {kViewNames[static_cast<int>(view)], portrait.picture(view, frame, kPanelSide)});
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

void add_gallery(Page& page, OutputFile& file, const Census& census, const Path& folder) {
  const std::array groups{std::pair("Typical: from low to high SNR", &census.typical),
                          std::pair("Brightest: the highest SNR", &census.brightest),
                          std::pair("Worst fitting: the highest chi-square", &census.worst)};
  std::map<std::int64_t, Page::Figure> figures;
  for (const auto& group : groups) {
    for (const std::int64_t row : *group.second) figures[row];
  }
  if (figures.empty()) return;
  Portraits portraits(file, folder);
  std::string problem;
  for (auto& [row, figure] : figures) {
    Portrait portrait = portraits.restored(row);
    try {
      portraits.add_input(row, portrait);
    } catch (const InputError& error) {
      problem = error.what();
    }
    figure = figure_of(file, row, portrait);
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

void add_flags(Page& page, OutputFile& file, const Census& census) {
  const std::vector names = file.get_texts("run/flag_names");
  const std::vector meanings = file.get_texts("run/flag_meanings");
  std::vector<Page::Cells> rows;
  for (std::size_t i = 0;
       i < std::min({names.size(), meanings.size(), census.tally.by_flag.size()}); ++i) {
    if (census.tally.by_flag[i] == 0) continue;
    rows.push_back({names[i], fmt::to_string(1UL << i), fmt::to_string(census.tally.by_flag[i]),
                    percentage(census.tally.by_flag[i], file.objects()), meanings[i]});
  }
  page.section("Flags");
  if (rows.empty()) return page.paragraph("No object has a flag.");
  page.table({"Flag", "Value", "Objects", "%", "Meaning"}, rows);
}

void add_fields(Page& page, OutputFile& file, const Census& census) {
  const std::vector errors = file.get_texts("fields/error");
  const std::vector objects = file.get<std::int64_t>("fields/objects");
  const std::vector files = file.field_names();
  const std::vector<std::int64_t>& unrestored = census.tally.unrestored_by_field;
  std::vector<std::int64_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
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
  page.charts(map_charts(census));
  if (rows.size() < files.size())
    page.paragraph(fmt::format("The {} fields with the most failures:", rows.size()));
  page.table({"Field", "File", "Objects", "Not restored", "Error"}, rows);
}

void add_times(Page& page, OutputFile& file) {
  const std::vector<std::string> stages(kStageNames.begin(), kStageNames.end());
  const std::vector<Timings> by_rank = read_timings(file);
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

void add_columns(Page& page, const Census& census) {
  std::vector<Page::Cells> rows;
  for (const ObjectTable::Description& column : census.columns) {
    const Image& values = census[column.name];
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

void add_gaps(Page& page, const Tally& tally) {
  if (tally.gaps.empty()) return;
  page.warning("This output " + tally.extent_of_gaps() + ".");
  std::vector<Page::Cells> rows;
  for (const Gap& gap : std::span(tally.gaps).first(std::min(tally.gaps.size(), kMostGapsListed)))
    rows.push_back({fmt::to_string(gap.field),
                    gap.objects == 0 ? "all" : fmt::to_string(gap.missing), gap.cause});
  page.table({"Field", "Objects missing", "Cause"}, rows);
}

Tally add_run(Page& page, const ReportSettings& settings) {
  OutputFile file(settings.inputs[0]);
  const Census census(file, settings.gallery);
  add_gaps(page, census.tally);
  add_overview(page, file, census);
  add_gallery(page, file, census, settings.folder);
  page.section("Distributions");
  page.paragraph("Each leaves out the 0.2% at either end.");
  if (census.stride > 1) {
    page.paragraph(fmt::format("The charts and the columns' percentiles use one object in {}.",
                               census.stride));
  }
  page.charts(distribution_charts(census));
  add_flags(page, file, census);
  add_fields(page, file, census);
  add_times(page, file);
  add_columns(page, census);
  return census.tally;
}

}  // namespace

Options ReportSettings::options() {
  return {
      inputs_option(inputs, "An output of run, merge or restore"),
      {"output", &output, "The HTML file to write; by default the input's name, with .html"},
      {"gallery", &gallery, "The objects in each of the three galleries", {0, 36}},
      folder_option(folder),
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
    std::optional<Tally> tally;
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

}  // namespace skysharp::pipeline
