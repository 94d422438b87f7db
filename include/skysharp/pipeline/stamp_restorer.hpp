#pragma once

#include <memory>
#include <string>

#include "skysharp/core/flags.hpp"
#include "skysharp/core/image.hpp"
#include "skysharp/core/path.hpp"
#include "skysharp/core/target_fwhm.hpp"

namespace skysharp::pipeline {

/// Does to stamps in memory what `run --stamps` does to those in a file. It needs no MPI, and keeps
/// scratch memory, so each thread makes its own.
class StampRestorer {
 public:
  struct Settings {
    std::string method = "sharpnet";
    Path model{};  ///< in place of the method's own
    double target_fwhm = kTargetFwhm;
    bool estimate_sky = true;
  };

  /// The numbers are the output's columns of those names. What was not measured is NaN.
  struct Result {
    Image pixels;
    Flags flags;
    float noise, snr, flux, size, g1, g2, chi2;
  };

  /// Throws InputError.
  explicit StampRestorer(const Settings& settings);
  ~StampRestorer();

  /// NaN marks a missing pixel, and the PSF's origin is [rows / 2, cols / 2]. Throws InputError for
  /// a size beyond the limits; any other failure is flagged.
  Result operator()(const ImageView& stamp, const ImageView& psf);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skysharp::pipeline
