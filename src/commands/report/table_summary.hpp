#pragma once

#include <map>

#include "results/object_table.hpp"
#include "results/tally.hpp"

namespace skysharp::commands {

/// What a report needs of a table, in memory that does not grow with its length.
struct TableSummary {
  /// The most rows in the sample.
  static constexpr std::int64_t kSampleSize = 1 << 20;

  /// `gallery` is the most rows in each of the lists below.
  TableSummary(results::OutputFile& file, std::int64_t gallery);

  /// A column's sample as one row of pixels; NaN if the file has no such column.
  [[nodiscard]] const Image& operator[](const std::string& name) const;

  std::vector<results::ObjectTable::Description> columns;
  std::int64_t stride = 1;  ///< between the sample's rows
  Image unrestored;         ///< over the sample: 1 or 0

  results::Tally tally;  ///< of every row

  std::vector<std::int64_t> typical;  ///< evenly spread in SNR, and unflagged if any are
  std::vector<std::int64_t> brightest;
  std::vector<std::int64_t> worst;

 private:
  void choose_typical(results::OutputFile& file, std::int64_t wanted);

  std::map<std::string, Image> samples_;
  Image absent_;
};

}  // namespace skysharp::commands
