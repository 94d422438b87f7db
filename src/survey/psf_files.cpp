#include "survey/psf_files.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/limits.hpp"
#include "core/random.hpp"
#include "io/planes.hpp"
#include "psf/cleaning.hpp"
#include "skysharp/core/error.hpp"
#include "survey/catalog.hpp"

namespace skysharp::survey {
namespace {

/// Cuts a mosaic into its images, each of which stands for the centre of a cell of the field.
Positions split_mosaic(std::vector<Image>& images, const std::vector<std::int64_t>& grid, Box field,
                       const std::string& name) {
  const Image mosaic = images.front();
  if ((grid.size() != 2 && grid.size() != 4) || images.size() != 1 ||
      mosaic.cols() % grid[0] != 0 || mosaic.rows() % grid[1] != 0) {
    throw InputError(name, fmt::format("is not one image that divides into a psf-grid of {}",
                                       fmt::join(grid, " x ")));
  }
  if (grid.size() == 4) field = {0, 0, grid[3], grid[2]};
  const Index rows = mosaic.rows() / grid[1];
  const Index cols = mosaic.cols() / grid[0];
  const auto centre = [](Index cell, Index cells, Index pixels) {
    return 0.5 + (static_cast<double>(cell) + 0.5) * static_cast<double>(pixels) /
                     static_cast<double>(cells);
  };
  images.clear();
  Positions positions;
  for (Index down = 0; down < grid[1]; ++down) {
    for (Index across = 0; across < grid[0]; ++across) {
      images.emplace_back(crop(mosaic, {down * rows, across * cols, rows, cols}));
      positions.emplace_back(centre(across, grid[0], field.cols),
                             centre(down, grid[1], field.rows));
    }
  }
  return positions;
}

}  // namespace

void check_resampling(Index rows, Index cols, double step, const std::string& name) {
  if (static_cast<double>(std::max(rows, cols)) * std::max(step, 1.) <= kLargestStamp) return;
  throw InputError(name,
                   fmt::format("is wider than the limit of {} pixels for a PSF", kLargestStamp));
}

std::vector<Image> sample_psfs(const Path& file, double sampling, std::int64_t most, Index side) {
  const io::Location location = io::Location::parse(file);
  std::vector<Image> psfs;
  const auto keep = [&](const Image& psf) {
    if (!normalise_psf(psfs.emplace_back(cut(psf, Box::of(psf).resized(side, side)))))
      throw InputError(file, "has a PSF that is empty, negative or not finite");
  };
  if (is_psfex(location)) {
    FieldSettings settings;
    settings.psf = file;
    settings.psf_sampling = sampling;
    const psf::Model model = open_psf_model(settings, {});
    for (std::int64_t i = 0; i < most; ++i) {
      Random random(0, i, Purpose::position);
      std::vector<double> variables;
      variables.reserve(model.ranges.size());
      for (const auto& [centre, width] : model.ranges)
        variables.push_back(centre + width * random.uniform(-0.5, 0.5));
      keep(model.at({variables[0], variables[1]}, std::span(variables).subspan(2)).pixels);
    }
    return psfs;
  }
  const io::Planes cube = io::open_cube(location);
  const std::int64_t count = std::min(most, cube.count());
  for (std::int64_t i = 0; i < count; ++i)
    keep(psf::clean(cube.read(i * cube.count() / count), sampling).pixels);
  return psfs;
}

psf::Model open_psf_model(const FieldSettings& settings, const Box& image) {
  const io::Location location = io::Location::parse(settings.psf);
  if (is_psfex(location)) {
    if (settings.psf_sampling != 1 || !settings.psf_grid.empty() ||
        !settings.psf_positions.empty()) {
      throw InputError(location.text(),
                       "is a PSFEx model, which takes no psf-sampling, psf-grid or psf-positions");
    }
    return read_psfex(location);
  }
  const io::Planes cube = io::open_cube(location);
  check_resampling(cube.size().rows, cube.size().cols, settings.psf_sampling, cube.name());
  if (cube.count() > kLargestPsfModel / (cube.size().rows * cube.size().cols)) {
    throw InputError(cube.name(), fmt::format("is over the limit of {} pixels for a PSF model",
                                              kLargestPsfModel));
  }
  std::vector<Image> images(cube.count());
  for (std::int64_t plane = 0; plane < cube.count(); ++plane) images[plane] = cube.read(plane);

  if (settings.psf_grid.size() == 2 && (settings.psf_offset_x != 0 || settings.psf_offset_y != 0)) {
    throw InputError(cube.name(),
                     "with an offset, psf-grid needs the whole frame's width and height too");
  }
  Positions positions{{0, 0}};
  if (!settings.psf_grid.empty())
    positions = split_mosaic(images, settings.psf_grid, image, cube.name());
  if (!settings.psf_positions.empty()) {
    positions = read_pixel_positions(*io::open_table(io::Location::parse(settings.psf_positions)));
    if (!std::ranges::all_of(positions, [](const Eigen::Vector2d& at) { return at.allFinite(); })) {
      throw InputError(settings.psf_positions, "has a position that is not a number");
    }
  }
  if (positions.size() != images.size()) {
    throw InputError(cube.name(),
                     fmt::format("has {} images; give --psf-positions with as many rows, or "
                                 "choose one image with [*,*,PLANE]",
                                 images.size()));
  }
  std::vector<PsfImage> cleaned;
  for (Image& given : images) {
    Image& pixels =
        cleaned.emplace_back(psf::clean(std::move(given), settings.psf_sampling)).pixels;
    if (!normalise_psf(pixels)) {
      throw InputError(cube.name(),
                       fmt::format("PSF {} is empty, negative or not finite", cleaned.size()));
    }
    // One of even sides gains a row and a column if it is moved, and the others must match it.
    pixels = cut(pixels, Box::of(pixels).resized(pixels.rows() | 1, pixels.cols() | 1));
  }
  return psf::Model::interpolating(std::move(cleaned), std::move(positions));
}

}  // namespace skysharp::survey
