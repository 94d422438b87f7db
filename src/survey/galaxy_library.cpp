#include "survey/galaxy_library.hpp"

#include <cmath>

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/planes.hpp"
#include "io/table_reader.hpp"
#include "sky/psf.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::survey {
namespace {

std::vector<io::Location> locations(const io::TableReader& table, const std::string& kind,
                                    const Path& folder) {
  const std::vector files = table.texts(table.require({kind + "_FILENAME"}));
  const std::vector hdus = table.numbers(table.require({kind + "_HDU"}));
  std::vector<io::Location> found;
  found.reserve(files.size());
  for (std::size_t row = 0; row < files.size(); ++row)
    found.push_back({folder / files[row], fmt::format("{:.0f}", hdus[row])});
  return found;
}

}  // namespace

GalaxyLibrary::GalaxyLibrary(const Path& catalog) {
  const io::Location location = io::Location::parse(catalog);
  const auto table = io::open_table(location);
  const std::vector images = locations(*table, "GAL", location.file.parent_path());
  const std::vector psfs = locations(*table, "PSF", location.file.parent_path());
  const std::vector scales = table->numbers(table->require({"PIXEL_SCALE"}));
  const std::vector variances = table->numbers(table->require({"NOISE_VARIANCE"}));
  for (std::size_t row = 0; row < images.size(); ++row) {
    if (!(scales[row] >= 0.005 && scales[row] <= 10 && variances[row] >= 0)) {
      throw InputError(catalog,
                       fmt::format("row {} needs a PIXEL_SCALE from 0.005 to 10 arcsec, and "
                                   "a NOISE_VARIANCE",
                                   row + 1));
    }
    records_.push_back({images[row], psfs[row], scales[row], variances[row]});
  }
  if (records_.empty()) throw InputError(catalog, "lists no galaxies");
}

Image GalaxyLibrary::read_image(const io::Location& location) const {
  // A gzipped file is held whole in memory.
  const std::size_t most_open = io::has_extension(location.file, ".gz") ? 4 : 256;
  if (open_files_.size() >= most_open && !open_files_.contains(location.file)) open_files_.clear();
  const io::Planes image = io::open_cube(location);
  open_files_.emplace(location.file, image);
  return image.read(0);
}

GalaxyLibrary::Galaxy GalaxyLibrary::read(std::size_t row) const {
  const Record& record = records_[row];
  const std::lock_guard lock(reading_);
  Galaxy galaxy{read_image(record.pixels), read_image(record.psf), record.pixel_scale, 0};
  if (!all_finite(galaxy.pixels)) throw InputError(record.pixels.text(), "has missing pixels");
  if (!normalise_psf(galaxy.psf))
    throw InputError(record.psf.text(), "is empty, negative or not finite");
  const double excess = galaxy.pixels.cast<double>().square().sum() / record.noise_variance -
                        static_cast<double>(galaxy.pixels.size());
  galaxy.snr = std::sqrt(std::max(excess, 0.));
  return galaxy;
}

}  // namespace skysharp::survey
