#pragma once

#include <string>
#include <vector>

#include "skysharp/io/fits.hpp"

namespace skysharp::pipeline {

/// The planes of one or more FITS images or cubes, all of one size. Failures are InputErrors.
class Frames {
 public:
  explicit Frames(const std::vector<Path>& files);

  [[nodiscard]] Index count() const { return std::ssize(planes_); }
  [[nodiscard]] const Box& size() const { return size_; }
  /// Of the first file.
  [[nodiscard]] const io::FitsHdu& header() const { return planes_[0].hdu; }

  [[nodiscard]] Image read(Index frame, const Box& box) const;

 private:
  struct Plane {
    io::FitsHdu hdu;
    std::int64_t index;
  };

  std::vector<Plane> planes_;
  Box size_;
};

}  // namespace skysharp::pipeline
