#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "skysharp/core/image.hpp"
#include "skysharp/io/location.hpp"
#include "skysharp/survey/settings.hpp"

namespace skysharp::survey {

/// A PSF that varies over a field: a weighted sum of images on the field's pixel grid.
struct PsfModel {
  struct Term {
    std::size_t image;
    double weight;
  };

  std::vector<Image> images;
  /// The catalogue columns that it depends on besides the position.
  std::vector<std::string> columns{};
  /// From x, y and the values of those columns.
  std::function<std::vector<Term>(std::span<const double> variables)> terms;
  /// For a polynomial, the centre and the width of the range of each of those variables.
  std::vector<std::pair<double, double>> ranges{};

  /// Not normalised. Safe to call from any thread.
  [[nodiscard]] Image at(std::span<const double> variables) const;
};

/// Each throws InputError. `image` is the extent that a mosaic covers.
PsfModel open_psf_model(const FieldSettings& settings, const Box& image);
PsfModel read_psfex(const io::Location& location);
bool is_psfex(const io::Location& location);

/// Up to `most` normalised PSFs, `side` pixels wide, from all over a cube or a PSFEx model.
std::vector<Image> sample_psfs(const Path& file, double sampling, std::int64_t most, Index side);

/// Samples on the pixel grid, by Lanczos-3, a PSF whose own pixels are `step` of those wide.
Image resample_psf(const Image& psf, double step);
/// Throws an InputError about `name` if that would give an image beyond the limit.
void check_resampling(Index rows, Index cols, double step, const std::string& name);

/// Scales a PSF to unit sum. False if it is empty, mostly negative or not finite.
[[nodiscard]] bool normalise_psf(Image& psf);

}  // namespace skysharp::survey
