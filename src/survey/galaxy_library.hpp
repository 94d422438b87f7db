#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "io/location.hpp"
#include "io/planes.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::survey {

/// A catalogue in GalSim's RealGalaxyCatalog format, whose images are read on demand.
class GalaxyLibrary {
 public:
  struct Galaxy {
    Image pixels;
    Image psf;
    double pixel_scale;  ///< arcsec
    double snr;          ///< the norm of its light over its noise
  };

  /// Throws InputError, as does `read`.
  explicit GalaxyLibrary(const Path& catalog);

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  /// Safe to call from any thread.
  [[nodiscard]] Galaxy read(std::size_t row) const;

 private:
  struct Record {
    io::Location pixels;
    io::Location psf;
    double pixel_scale;
    double noise_variance;
  };

  [[nodiscard]] Image read_image(const io::Location& location) const;

  std::vector<Record> records_;
  mutable std::map<Path, io::Planes> open_files_;
  mutable std::mutex reading_;
};

}  // namespace skysharp::survey
