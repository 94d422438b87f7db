#pragma once

#include <set>

#include "commands/export/export.hpp"
#include "io/fits_writer.hpp"
#include "results/object_table.hpp"

namespace skysharp::commands {

/// The objects that the settings choose, a batch at a time.
class RowSelection {
 public:
  using Rows = std::vector<std::int64_t>;
  using Batch = std::vector<io::FitsWriter::Column>;

  RowSelection(results::OutputFile& file, const ExportSettings& settings);

  /// Calls visit(first, rows), with the rows counted from `first`. Returns their number.
  std::int64_t for_each_batch(const std::function<void(std::int64_t, const Rows&)>& visit);
  /// The chosen columns of these rows of the current batch.
  [[nodiscard]] Batch read(const Rows& rows) const;

 private:
  results::OutputFile& file_;
  results::ObjectTable table_;
  std::string selection_;
  std::set<std::int64_t> ids_;
  std::vector<results::ObjectTable::Description> columns_;
};

}  // namespace skysharp::commands
