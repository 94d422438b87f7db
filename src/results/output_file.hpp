#pragma once

#include <map>

#include "io/hdf5.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::results {

/// A finished output of `run` or `merge`, open for reading. Every failure is an InputError.
class OutputFile : public io::Hdf5File {
 public:
  /// Rows to read at once, so that a survey's table need not fit in memory.
  static constexpr std::int64_t kBatch = 1 << 18;

  /// Whether to make sure that a merged output's parts are those that it was merged from.
  enum class Parts : std::uint8_t { checked, unchecked };
  explicit OutputFile(const Path& path, Parts parts = Parts::checked);

  [[nodiscard]] std::int64_t objects() const { return objects_; }
  /// `count` rows of a column, converted to Value.
  template <class Value>
  [[nodiscard]] std::vector<Value> column(const std::string& name, std::int64_t first,
                                          std::int64_t count) {
    return get<Value>("objects/" + name, first, count);
  }
  template <class Value = double>
  [[nodiscard]] std::vector<Value> column(const std::string& name) {
    return column<Value>(name, 0, objects_);
  }
  template <class Value = double>
  [[nodiscard]] Value cell(const std::string& name, std::int64_t row) {
    return column<Value>(name, row, 1)[0];
  }
  /// Calls visit(first, count) for each batch of rows.
  template <class Visitor>
  void for_each_batch(Visitor visit) const {
    for (std::int64_t first = 0; first < objects_; first += kBatch)
      visit(first, std::min(kBatch, objects_ - first));
  }

  /// The columns of /fields that hold text, by name.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> field_texts();
  /// Each field's image, cube or MEDS file.
  [[nodiscard]] std::vector<std::string> field_names();

  /// Empty if no stamps were saved.
  [[nodiscard]] const Box& stamp_size() const { return stamp_; }
  [[nodiscard]] Image stamp(std::int64_t row);
  /// The files that an output was merged from.
  [[nodiscard]] std::vector<Path> parts();
  /// Throws if no stamps were saved.
  void require_stamps() const;

  /// The checksum that was stored with it.
  [[nodiscard]] std::int64_t seal();
  /// Throws unless everything but the stamps is as it was written.
  void require_seal();

 private:
  void check_parts();

  std::int64_t objects_ = 0;
  Box stamp_;
};

/// Stores the checksum that `require_seal` checks. It is the last change to a closed output.
void seal(const Path& path);

}  // namespace skysharp::results
