#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "io/fits.hpp"
#include "io/location.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::io {

/// Images of one size: a single one, a cube, or several of those. Every failure is an InputError.
/// Not for use by threads.
class Planes {
 public:
  /// Those that its location names.
  explicit Planes(const FitsHdu& hdu);
  /// Of FITS files, one after another.
  explicit Planes(const std::vector<Path>& files);
  /// From another format, which is read a whole plane at a time.
  Planes(std::string name, std::int64_t count, const Box& size,
         std::function<Image(std::int64_t plane)> read);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] const Box& size() const { return size_; }
  /// Of the first FITS file.
  [[nodiscard]] const FitsHdu& header() const { return hdus_.at(0).hdu; }

  [[nodiscard]] Image read(std::int64_t plane) const { return read(plane, size_); }
  /// Value is float or int64.
  template <class Value = float>
  [[nodiscard]] Pixels<Value> read(std::int64_t plane, const Box& part) const;

 private:
  struct Hdu {
    FitsHdu hdu;
    std::int64_t first;  ///< of its own planes
    std::int64_t start;  ///< among all
  };
  /// Whole rows that were read for one part, and will serve those beside it.
  template <class Value>
  struct Band {
    std::int64_t plane = -1;
    Box box;
    Pixels<Value> pixels;
  };

  void append(const FitsHdu& hdu);

  std::string name_;
  std::int64_t count_ = 0;
  Box size_;
  std::vector<Hdu> hdus_;
  std::function<Image(std::int64_t plane)> read_;
  mutable std::tuple<Band<float>, Band<std::int64_t>> bands_;
};

/// Stamps or PSFs, in a FITS or an npy file: planes within the limit on their size.
Planes open_cube(const Location& location);

}  // namespace skysharp::io
