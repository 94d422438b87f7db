#include "skysharp/survey/psf_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <Eigen/LU>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/limits.hpp"
#include "skysharp/core/random.hpp"
#include "skysharp/io/cube.hpp"

namespace skysharp::survey {
namespace {

/// Row i holds the weights of the samples around pixel i.
Eigen::MatrixXf lanczos_matrix(Index samples, double step) {
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  const Index origin = samples / 2;
  const auto reach = static_cast<Index>(static_cast<double>(origin) * step);
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(2 * reach + 1, samples);
  for (Index pixel = 0; pixel < weights.rows(); ++pixel) {
    const double position = static_cast<double>(origin) + static_cast<double>(pixel - reach) / step;
    const auto below = static_cast<Index>(std::floor(position));
    double sum = 0;
    for (Index sample = below - 2; sample <= below + 3; ++sample) {
      const double offset = static_cast<double>(sample) - position;
      const double weight = sinc(offset) * sinc(offset / 3);
      sum += weight;
      if (sample >= 0 && sample < samples) weights(pixel, sample) = static_cast<float>(weight);
    }
    weights.row(pixel) /= static_cast<float>(sum);
  }
  return weights;
}

/// Fits a plane to the nearest images, weighted by the inverse fourth power of their distance.
/// That gives each image at its own position, and is exact for a PSF that varies linearly.
std::vector<PsfModel::Term> interpolate(const Positions& positions, const Eigen::Vector2d& at) {
  const auto distance = [&](std::size_t i) { return (positions[i] - at).squaredNorm(); };
  std::vector<std::size_t> nearest(positions.size());
  std::iota(nearest.begin(), nearest.end(), 0);
  const auto used = std::min<Index>(std::ssize(nearest), 12);
  std::ranges::partial_sort(nearest, nearest.begin() + used, {}, distance);
  nearest.resize(used);

  const double scale = std::sqrt(distance(nearest.back())) + 1;
  Eigen::Matrix3Xd design(3, used);
  Eigen::VectorXd weights(used);
  for (Index i = 0; i < used; ++i) {
    design.col(i) << 1, (positions[nearest[i]] - at) / scale;
    weights[i] = std::pow(distance(nearest[i]) / (scale * scale) + 1e-6, -2);
  }
  Eigen::Matrix3d normal = design * weights.asDiagonal() * design.transpose();
  normal.diagonal().tail<2>().array() += 1e-3;  // No slope across images that lie on one line.
  const Eigen::RowVectorXd shares = normal.inverse().row(0) * design * weights.asDiagonal();
  std::vector<PsfModel::Term> terms;
  for (Index i = 0; i < used; ++i) terms.push_back({nearest[i], shares[i]});
  return terms;
}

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

Image PsfModel::at(std::span<const double> variables) const {
  Image psf = Image::Zero(images.front().rows(), images.front().cols());
  for (const Term& term : terms(variables))
    psf += static_cast<float>(term.weight) * images[term.image];
  return psf;
}

Image resample_psf(const Image& psf, double step) {
  if (step == 1) return psf;
  return (lanczos_matrix(psf.rows(), step) * psf.matrix() *
          lanczos_matrix(psf.cols(), step).transpose())
      .array();
}

void check_resampling(Index rows, Index cols, double step, const std::string& name) {
  if (static_cast<double>(std::max(rows, cols)) * std::max(step, 1.) <= kLargestStamp) return;
  throw InputError(name,
                   fmt::format("is wider than the limit of {} pixels for a PSF", kLargestStamp));
}

bool normalise_psf(Image& psf) {
  const float sum = psf.sum();
  if (!std::isfinite(sum) || !(sum > 0.1F * psf.abs().sum())) return false;
  psf /= sum;
  return true;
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
    const PsfModel model = open_psf_model(settings, {});
    for (std::int64_t i = 0; i < most; ++i) {
      Random random(0, i, Purpose::position);
      std::vector<double> variables;
      for (const auto& [centre, width] : model.ranges)
        variables.push_back(centre + width * random.uniform(-0.5, 0.5));
      keep(model.at(variables));
    }
    return psfs;
  }
  const io::Cube cube = io::open_cube(location);
  const std::int64_t count = std::min(most, cube.planes);
  for (std::int64_t i = 0; i < count; ++i)
    keep(resample_psf(cube.read(i * cube.planes / count), sampling));
  return psfs;
}

PsfModel open_psf_model(const FieldSettings& settings, const Box& image) {
  const io::Location location = io::Location::parse(settings.psf);
  if (is_psfex(location)) {
    if (settings.psf_sampling != 1 || !settings.psf_grid.empty() ||
        !settings.psf_positions.empty()) {
      throw InputError(location.text(),
                       "is a PSFEx model, which takes no psf-sampling, psf-grid or psf-positions");
    }
    return read_psfex(location);
  }
  const io::Cube cube = io::open_cube(location);
  check_resampling(cube.rows, cube.cols, settings.psf_sampling, cube.name);
  if (cube.planes > kLargestPsfModel / (cube.rows * cube.cols)) {
    throw InputError(
        cube.name, fmt::format("is over the limit of {} pixels for a PSF model", kLargestPsfModel));
  }
  std::vector<Image> images(cube.planes);
  for (std::int64_t plane = 0; plane < cube.planes; ++plane) images[plane] = cube.read(plane);

  if (settings.psf_grid.size() == 2 && (settings.psf_offset_x != 0 || settings.psf_offset_y != 0)) {
    throw InputError(cube.name,
                     "with an offset, psf-grid needs the whole frame's width and height too");
  }
  Positions positions{{0, 0}};
  if (!settings.psf_grid.empty())
    positions = split_mosaic(images, settings.psf_grid, image, cube.name);
  if (!settings.psf_positions.empty()) {
    positions = read_pixel_positions(*io::open_table(io::Location::parse(settings.psf_positions)));
    if (!std::ranges::all_of(positions, [](const Eigen::Vector2d& at) { return at.allFinite(); })) {
      throw InputError(settings.psf_positions, "has a position that is not a number");
    }
  }
  if (positions.size() != images.size()) {
    throw InputError(cube.name,
                     fmt::format("has {} images; give --psf-positions with as many rows, or "
                                 "choose one image with [*,*,PLANE]",
                                 images.size()));
  }
  for (std::size_t i = 0; i < images.size(); ++i) {
    images[i] = resample_psf(images[i], settings.psf_sampling);
    if (!normalise_psf(images[i])) {
      throw InputError(cube.name, fmt::format("PSF {} is empty, negative or not finite", i + 1));
    }
  }
  return {.images = std::move(images), .terms = [positions](std::span<const double> variables) {
            return interpolate(positions, {variables[0], variables[1]});
          }};
}

}  // namespace skysharp::survey
