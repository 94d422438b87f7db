#include "commands/export/export.hpp"

#include <fmt/format.h>

#include "commands/export/stamps.hpp"
#include "commands/export/table.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "results/tally.hpp"
#include "skysharp/core/error.hpp"
#include "views/object_views.hpp"

namespace skysharp::commands {
namespace {

std::int64_t export_stamps(results::OutputFile& file, RowSelection& selection,
                           const ExportSettings& settings) {
  file.require_stamps();
  RowSelection::Rows restored;
  const std::int64_t chosen =
      selection.for_each_batch([&](std::int64_t first, const RowSelection::Rows& rows) {
        const std::vector flags = file.column<Flags>("flags", first, rows.back() + 1);
        for (const std::int64_t row : rows) {
          if ((flags[row] & kNotRestored) == 0) restored.push_back(first + row);
        }
      });
  if (restored.empty()) throw InputError(file.path(), "has no restored object among those chosen");
  (io::has_extension(settings.output, ".png") ? write_png_stamps : write_fits_stamps)(
      file, restored, settings);
  if (chosen > std::ssize(restored))
    fmt::print("Left out {} that were not restored\n", chosen - std::ssize(restored));
  return std::ssize(restored);
}

}  // namespace

Options ExportSettings::options() {
  return {
      inputs_option(inputs, "An output of run or merge"),
      {"output", &output,
       "The file to write: a table as .fits or .csv, or stamps as .fits or .png"},
      {"select", &select, "The objects to export, such as \"flags == 0 && snr > 20\""},
      {"ids", &ids, "Only the objects with these IDs"},
      {"columns", &columns, "The table's columns; by default all"},
      Option{"stamps", &stamps, "Export these views of each object, and no table"}.one_of(
          {views::kViewNames.begin(), views::kViewNames.end()}),
      {"zoom", &zoom, "A PNG's pixels along each of a stamp's", {1, 32}},
      views::folder_option(folder),
      overwrite_option(overwrite),
  };
}

Outcome export_objects(const parallel::World& world, const ExportSettings& settings) {
  world.on_root([&] {
    if (settings.inputs.size() > 1)
      throw InputError(settings.inputs[1], "is a second input; join parts with merge first");
    const io::Claim claim(settings.output, settings.overwrite, settings.inputs);
    const bool stamps = !settings.stamps.empty();
    const bool fits = io::has_extension(settings.output, ".fits");
    if (!fits && !io::has_extension(settings.output, stamps ? ".png" : ".csv")) {
      throw InputError(settings.output,
                       "must end in .fits or .csv for a table, or in .fits or .png with --stamps");
    }
    if (stamps && !settings.columns.empty()) throw InputError("--stamps writes no --columns");
    results::protect_origins(settings.output, settings.inputs, settings.folder);
    results::OutputFile file(settings.inputs[0]);
    results::warn_of_gaps(file);
    RowSelection selection(file, settings);
    const auto write_table = fits ? write_fits_table : write_csv_table;
    const std::int64_t count =
        stamps ? export_stamps(file, selection, settings) : write_table(selection, settings.output);
    fmt::print("Wrote {} of {} objects to {}\n", count, file.objects(), settings.output.string());
  });
  return Outcome::complete;
}

}  // namespace skysharp::commands
