#pragma once

#include <complex>
#include <memory>

#include "skysharp/core/image.hpp"

namespace skysharp::math {

/// The transform of a real image with an even number of columns: rows x (cols / 2 + 1).
using Spectrum = Pixels<std::complex<float>>;

/// Not normalised: the first element is the image's sum. Safe to call from any thread.
Spectrum fft(const Image& image);
/// The image whose transform is `spectrum` times the real `filter`.
Image inverse_fft(const Spectrum& spectrum, const Image& filter);
Image inverse_fft(const Spectrum& spectrum);

/// The transform on a rows x cols grid of a kernel whose origin is [rows / 2, cols / 2]. A kernel
/// that is larger than the grid is cropped.
Spectrum transfer_function(const ImageView& kernel, Index rows, Index cols);

/// What depends only on the size of a transform. Each array has the shape of the Spectrum.
struct Frequencies {
  Eigen::ArrayXf down;    ///< cycles per pixel, for each row
  Eigen::ArrayXf across;  ///< and for each column
  Image squared;          ///< |f|^2
  Image cubed;            ///< |f|^3
  Image multiplicity;     ///< 2 where the element stands for its conjugate too, else 1

  [[nodiscard]] Image gaussian(double sigma) const;
  /// The transform of a unit point source at (row, col).
  [[nodiscard]] Spectrum point(double row, double col) const;
};

/// For an image of that size.
std::shared_ptr<const Frequencies> frequencies(Index rows, Index cols);

}  // namespace skysharp::math
