#include "commands/export/table.hpp"

#include <cmath>
#include <ostream>

#include <fmt/compile.h>

#include "commands/shared/result_table.hpp"
#include "io/files.hpp"

namespace skysharp::commands {

namespace {

/// Each number has the fewest digits that keep its value. NaN is spelt as TOPCAT and numpy read it.
void write_csv_row(const RowSelection::Batch& batch, std::size_t row, fmt::memory_buffer& line) {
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

}  // namespace

std::int64_t write_fits_table(RowSelection& selection, const Path& path) {
  io::FitsWriter fits(path);
  fits.add_table("OBJECTS", 0, selection.read({}));
  const std::int64_t count =
      selection.for_each_batch([&](std::int64_t, const RowSelection::Rows& rows) {
        fits.add_rows(std::ssize(rows), selection.read(rows));
      });
  fits.finish();
  return count;
}

std::int64_t write_csv_table(RowSelection& selection, const Path& path) {
  ResultTable heading;
  for (const auto& column : selection.read({})) heading.names.push_back(column.name);
  std::int64_t count = 0;
  io::write_stream(path, [&](std::ostream& csv) {
    csv << heading.csv();
    count = selection.for_each_batch([&](std::int64_t, const RowSelection::Rows& rows) {
      const RowSelection::Batch batch = selection.read(rows);
      fmt::memory_buffer line;
      for (std::size_t row = 0; row < rows.size(); ++row, line.clear()) {
        write_csv_row(batch, row, line);
        csv.write(line.data(), std::ssize(line));
      }
    });
  });
  return count;
}

}  // namespace skysharp::commands
