#pragma once

#include <set>

#include "object_table.hpp"
#include "skysharp/io/fits_writer.hpp"
#include "skysharp/pipeline/export.hpp"

namespace skysharp::pipeline {

/// The objects that the settings choose, a batch at a time.
class Choice {
 public:
  using Rows = std::vector<std::int64_t>;
  using Batch = std::vector<io::FitsWriter::Column>;

  Choice(OutputFile& file, const ExportSettings& settings);

  /// Calls visit(first, rows), with the rows counted from `first`. Returns their number.
  std::int64_t for_each_batch(const std::function<void(std::int64_t, const Rows&)>& visit);
  /// The chosen columns of these rows of the current batch.
  [[nodiscard]] Batch read(const Rows& rows) const;

 private:
  OutputFile& file_;
  ObjectTable table_;
  std::string selection_;
  std::set<std::int64_t> ids_;
  std::vector<ObjectTable::Description> columns_;
};

}  // namespace skysharp::pipeline
