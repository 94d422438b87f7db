#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/location.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::io {

/// Whether the file starts as FITS or gzip does.
bool is_fits(const Path& file);

class FitsFile;

/// One HDU of a FITS file. Every failure is an InputError that names it. Not for use by threads.
class FitsHdu {
 public:
  enum class Kind : std::uint8_t { image, table };

  /// The HDUs of that kind which hold data and match the location's extension, if it has one.
  static std::vector<Location> list(const Location& location, Kind kind);

  /// Throws if a tile-compressed image that the location names contradicts its own DATASUM. Most
  /// damage to such data unpacks without an error, into wrong pixels. It reads all of them.
  static void require_sound(const Location& location);

  /// If the location names no extension, the file must have just one of that kind, or an image in
  /// its primary HDU.
  FitsHdu(const Location& location, Kind kind);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<double> number(const std::string& keyword) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& keyword) const;
  /// The header's cards, as they would be without tile compression.
  [[nodiscard]] std::vector<std::string> cards() const;

  /// An image's axes, the fastest first.
  [[nodiscard]] std::vector<std::int64_t> axes() const;
  struct Planes {
    Box size;
    std::int64_t first;
    std::int64_t count;
  };
  /// The planes of an image or a cube that the location names: one, or all. None is empty.
  [[nodiscard]] Planes planes() const;
  /// Consecutive pixels, scaled; undefined ones become NaN.
  void read_pixels(std::int64_t first, std::int64_t count, float* pixels) const;
  void read_pixels(std::int64_t first, std::int64_t count, std::int64_t* pixels) const;
  void read_box(std::int64_t plane, const Box& box, float* pixels) const;
  void read_box(std::int64_t plane, const Box& box, std::int64_t* pixels) const;

  struct Column {
    std::string name;
    std::int64_t repeat;
    bool numeric;
    bool integer;
    std::vector<std::int64_t> axes{};  ///< of one cell, the fastest first
  };
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::vector<Column> columns() const;
  /// All the elements of a column, row after row. Value is float, double or int64.
  template <class Value>
  [[nodiscard]] std::vector<Value> read_column(std::size_t column) const;

  /// The cells of a column of strings, without their trailing blanks.
  [[nodiscard]] std::vector<std::string> read_texts(std::size_t column) const;

 private:
  /// Calls a function of CFITSIO on this HDU.
  template <class Function, class... Arguments>
  void call(const char* action, Function function, Arguments... arguments) const;
  /// The same for one that reads its data.
  template <class Function, class... Arguments>
  void read(const char* action, Function function, Arguments... arguments) const;
  void check_data() const;
  /// Before the pixels from `first` to `last` are read.
  void check_tiles(std::int64_t first, std::int64_t last) const;
  template <class Value>
  [[nodiscard]] Value undefined() const;
  template <class Value>
  void read_run(std::int64_t first, std::int64_t count, Value* pixels) const;
  template <class Value>
  void read_subset(std::int64_t plane, const Box& box, Value* pixels) const;

  std::shared_ptr<FitsFile> file_;
  int number_ = 0;
  bool compressed_ = false;
  std::shared_ptr<std::vector<bool>> checked_tiles_ = std::make_shared<std::vector<bool>>();
  std::string name_;
  std::optional<std::int64_t> plane_;
};

}  // namespace skysharp::io
