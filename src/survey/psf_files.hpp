#pragma once

#include <string>
#include <vector>

#include "io/location.hpp"
#include "psf/model.hpp"
#include "survey/settings.hpp"

namespace skysharp::survey {

/// Each throws InputError. `image` is the extent that a mosaic covers.
psf::Model open_psf_model(const FieldSettings& settings, const Box& image);
psf::Model read_psfex(const io::Location& location);
bool is_psfex(const io::Location& location);

/// Up to `most` normalised PSFs, `side` pixels wide, from all over a cube or a PSFEx model.
std::vector<Image> sample_psfs(const Path& file, double sampling, std::int64_t most, Index side);

/// Throws an InputError about `name` if a PSF whose pixels are `step` wide would be beyond the
/// limit.
void check_resampling(Index rows, Index cols, double step, const std::string& name);

}  // namespace skysharp::survey
