#include "commands/evaluate/truth.hpp"

#include <fmt/format.h>

#include "io/fits.hpp"
#include "io/table_reader.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

namespace {

/// Another catalogue of the same field has other rows.
void require_same_places(results::OutputFile& file, const Path& truth,
                         const std::vector<std::int64_t>& rows) {
  constexpr double kFarthest = 2;  // pixels
  for (const auto& [ours, theirs] : {std::pair("x", "X_IMAGE"), std::pair("y", "Y_IMAGE")}) {
    const std::vector found = file.column(ours);
    const std::vector expected = true_column(truth, theirs);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] < std::ssize(expected) && std::abs(found[i] - expected[rows[i]]) > kFarthest)
        throw InputError(file.path(),
                         fmt::format("its catalogue is not that of {}: row {} lies elsewhere",
                                     truth.string(), rows[i] + 1));
    }
  }
}

}  // namespace

std::vector<double> true_column(const Path& truth, const std::string& name) {
  const io::Location objects{io::Location::parse(truth).file, "OBJECTS"};
  if (!io::is_fits(objects.file) || io::FitsHdu::list(objects, io::FitsHdu::Kind::table).empty())
    return {};
  const std::unique_ptr<io::TableReader> table = io::open_table(objects);
  const auto column = table->find({name});
  return column ? table->numbers(*column) : std::vector<double>();
}

std::vector<std::int64_t> rows_in_truth(results::OutputFile& file, const Path& truth,
                                        std::int64_t count) {
  const std::vector catalogs = file.get_texts("fields/catalog");
  if (catalogs.size() != 1) throw InputError(file.path(), "holds several fields, and a truth one");
  const bool catalogued = !catalogs[0].empty();
  if (!catalogued && !file.get_texts("fields/image").at(0).empty())
    throw InputError(file.path(), "its objects were detected, so they are not those of a truth");
  std::vector rows = file.column<std::int64_t>("input_row");
  const bool inside =
      std::ranges::all_of(rows, [&](std::int64_t row) { return row >= 0 && row < count; });
  // A catalogue's rows may have been selected.
  if (!inside || (!catalogued && file.objects() != count)) {
    throw InputError(file.path(), fmt::format("its {} objects are not the {} of {}", file.objects(),
                                              count, truth.string()));
  }
  if (catalogued) require_same_places(file, truth, rows);
  return rows;
}

}  // namespace skysharp::commands
