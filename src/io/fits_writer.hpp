#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/options.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::io {

/// Writes a FITS file under a temporary name, which `finish` replaces by the real one.
class FitsWriter {
 public:
  explicit FitsWriter(const Path& path);
  FitsWriter(const FitsWriter&) = delete;
  FitsWriter& operator=(const FitsWriter&) = delete;
  ~FitsWriter();

  /// Starts an HDU of float pixels. The fastest axis comes first.
  void add_image(const std::vector<std::int64_t>& axes, const std::string& name = "");
  /// Writes consecutive pixels of the current image. CFITSIO swaps their bytes in place.
  void write_pixels(std::int64_t first, Image pixels);

  struct Column {
    std::string name;
    std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<float>> values;
    std::string unit{};
    std::string description{};
  };
  /// A column with more values than `rows` is a vector column.
  void add_table(const std::string& name, std::int64_t rows, const std::vector<Column>& columns);
  /// Lengthens the current table, which has these columns.
  void add_rows(std::int64_t rows, std::vector<Column> columns);

  void set(const std::string& keyword,
           const std::variant<std::int64_t, double, std::string>& value);
  void add_card(const std::string& card);

  void finish();

 private:
  struct File;
  std::unique_ptr<File> file_;
};

}  // namespace skysharp::io
