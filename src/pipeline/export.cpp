#include "skysharp/pipeline/export.hpp"

#include <fstream>
#include <set>

#include <fmt/compile.h>

#include "export_stamps.hpp"
#include "object_table.hpp"
#include "portrait.hpp"
#include "result_table.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/io/fits_writer.hpp"
#include "skysharp/survey/selection.hpp"

namespace skysharp::pipeline {
namespace {

using Rows = std::vector<std::int64_t>;
using Batch = std::vector<io::FitsWriter::Column>;

/// The objects that the settings choose, a batch at a time.
class Choice {
 public:
  Choice(OutputFile& file, const ExportSettings& settings)
      : file_(file),
        table_(file),
        selection_(settings.select),
        ids_(settings.ids.begin(), settings.ids.end()) {
    survey::select_rows(table_, selection_);  // On no rows, to find its faults at once.
    for (const std::string& name : settings.columns) {
      const ObjectTable::Description& column = table_.descriptions()[table_.require({name}).index];
      if (std::ranges::count(columns_, column.name, &ObjectTable::Description::name) == 0)
        columns_.push_back(column);
    }
    if (columns_.empty()) columns_ = table_.descriptions();
    std::set<std::int64_t> absent = ids_;
    file.for_each_batch([&](std::int64_t first, std::int64_t count) {
      if (absent.empty()) return;
      for (const std::int64_t id : file.column<std::int64_t>("id", first, count)) absent.erase(id);
    });
    if (!absent.empty())
      throw InputError(file.path(), fmt::format("has no object with the id {}", *absent.begin()));
  }

  /// Calls visit(first, rows), with the rows counted from `first`. Returns their number.
  std::int64_t for_each_batch(const std::function<void(std::int64_t, const Rows&)>& visit) {
    std::int64_t chosen = 0;
    file_.for_each_batch([&](std::int64_t first, std::int64_t count) {
      table_.move_to(first, count);
      Rows rows = survey::select_rows(table_, selection_);
      if (!ids_.empty()) {
        const std::vector ids = file_.column<std::int64_t>("id", first, count);
        std::erase_if(rows, [&](std::int64_t row) { return !ids_.contains(ids[row]); });
      }
      if (!rows.empty()) visit(first, rows);
      chosen += std::ssize(rows);
    });
    return chosen;
  }

  /// The chosen columns of these rows of the current batch.
  [[nodiscard]] Batch read(const Rows& rows) const {
    Batch batch;
    for (const ObjectTable::Description& column : columns_) {
      // FITS has no name for 1, or for such as "image unit".
      const bool standard = column.unit != "1" && column.unit.find(' ') == std::string::npos;
      batch.push_back({column.name, {}, standard ? column.unit : "", column.meaning});
      const auto gather = [&]<class Value>(const std::vector<Value>& all) {
        auto& values = batch.back().values.emplace<std::vector<Value>>();
        for (const std::int64_t row : rows) values.push_back(all[row]);
      };
      if (column.whole()) {
        gather(table_.values<std::int64_t>(column));
      } else if (column.type == io::Type::float32) {
        gather(table_.values<float>(column));
      } else {
        gather(table_.values<double>(column));
      }
    }
    return batch;
  }

 private:
  OutputFile& file_;
  ObjectTable table_;
  std::string selection_;
  std::set<std::int64_t> ids_;
  std::vector<ObjectTable::Description> columns_;
};

std::int64_t write_fits_table(Choice& choice, const Path& path) {
  io::FitsWriter fits(path);
  fits.add_table("OBJECTS", 0, choice.read({}));
  const std::int64_t count = choice.for_each_batch(
      [&](std::int64_t, const Rows& rows) { fits.add_rows(std::ssize(rows), choice.read(rows)); });
  fits.finish();
  return count;
}

/// Each number has the fewest digits that keep its value. NaN is spelt as TOPCAT and numpy read it.
void write_csv_row(const Batch& batch, std::size_t row, fmt::memory_buffer& line) {
  for (const io::FitsWriter::Column& column : batch) {
    std::visit(
        [&](const auto& values) {
          if (std::isnan(values[row])) return line.append(std::string_view("NaN"));
          fmt::format_to(fmt::appender(line), FMT_COMPILE("{}"), values[row]);
        },
        column.values);
    line.push_back(&column == &batch.back() ? '\n' : ',');
  }
}

std::int64_t write_csv_table(Choice& choice, const Path& path) {
  const Path temporary = io::with_suffix(path, ".partial");
  std::ofstream csv(temporary, std::ios::binary);
  ResultTable heading;
  for (const auto& column : choice.read({})) heading.names.push_back(column.name);
  csv << heading.csv();
  const std::int64_t count = choice.for_each_batch([&](std::int64_t, const Rows& rows) {
    const Batch batch = choice.read(rows);
    fmt::memory_buffer line;
    for (std::size_t row = 0; row < rows.size(); ++row, line.clear()) {
      write_csv_row(batch, row, line);
      csv.write(line.data(), std::ssize(line));
    }
  });
  if (!csv.flush()) throw std::system_error(errno, std::generic_category(), path);
  io::publish(temporary, path);
  return count;
}

std::int64_t export_stamps(OutputFile& file, Choice& choice, const ExportSettings& settings) {
  file.require_stamps();
  Rows restored;
  const std::int64_t chosen = choice.for_each_batch([&](std::int64_t first, const Rows& rows) {
    const std::vector flags = file.column<Flags>("flags", first, rows.back() + 1);
    for (const std::int64_t row : rows) {
      if ((flags[row] & kNotRestored) == 0) restored.push_back(first + row);
    }
  });
  if (restored.empty()) throw InputError(file.path(), "has no restored object among those chosen");
  (settings.output.extension() == ".png" ? write_png_stamps : write_fits_stamps)(file, restored,
                                                                                 settings);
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
          {kViewNames.begin(), kViewNames.end()}),
      {"zoom", &zoom, "A PNG's pixels along each of a stamp's", {1, 32}},
      folder_option(folder),
      overwrite_option(overwrite),
  };
}

Outcome export_objects(const parallel::World& world, const ExportSettings& settings) {
  world.on_root([&] {
    if (settings.inputs.size() > 1)
      throw InputError(settings.inputs[1], "is a second input; join parts with merge first");
    io::require_output(settings.output, settings.overwrite, settings.inputs);
    const bool stamps = !settings.stamps.empty();
    const Path format = settings.output.extension();
    if (format != ".fits" && format != (stamps ? ".png" : ".csv")) {
      throw InputError(settings.output,
                       "must end in .fits or .csv for a table, or in .fits or .png with --stamps");
    }
    if (stamps && !settings.columns.empty()) throw InputError("--stamps writes no --columns");
    OutputFile file(settings.inputs[0]);
    Choice choice(file, settings);
    const auto write_table = format == ".csv" ? write_csv_table : write_fits_table;
    const std::int64_t count =
        stamps ? export_stamps(file, choice, settings) : write_table(choice, settings.output);
    fmt::print("Wrote {} of {} objects to {}\n", count, file.objects(), settings.output.string());
  });
  return Outcome::complete;
}

}  // namespace skysharp::pipeline
