#include "psf_check.hpp"

#include <fmt/format.h>

#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {
namespace {

constexpr Flags kSpoilt = bit(Flag::edge) | bit(Flag::saturated) | bit(Flag::blended);
/// The error in the model's size that is reported.
constexpr double kTolerance = 0.03;

}  // namespace

void PsfCheck::add(std::span<const Row> rows) {
  for (const Row& row : rows) {
    const float ratio = row.observed_size / row.psf_size;
    if ((row.flags & kSpoilt) == 0 && std::isfinite(ratio)) candidates_.push_back({ratio, row.snr});
    const Plan::Field& field = plan_.fields[row.field];
    if (row.index + 1 < field.first_row + field.objects) continue;
    const measure::StellarLocus locus = measure::find_stars(candidates_);
    // A cube is a selection, in which a few objects of one size are as likely to be galaxies.
    if (plan_.ready_cut.empty() || 2 * locus.stars > std::ssize(candidates_))
      loci_[row.field] = locus;
    candidates_.clear();
  }
}

void PsfCheck::report(io::Hdf5File& file) const {
  std::vector<std::int64_t> stars;
  std::vector<double> ratios;
  for (const measure::StellarLocus& locus : loci_) {
    if (std::abs(locus.size_ratio - 1) > kTolerance) {
      warn(fmt::format("{}: its PSF model is {:.0f}% too {} for its {} bright stars",
                       plan_.fields[stars.size()].settings.pixels().string(),
                       100 * std::abs(1 / locus.size_ratio - 1),
                       locus.size_ratio < 1 ? "wide" : "narrow", locus.stars));
    }
    stars.push_back(locus.stars);
    ratios.push_back(locus.size_ratio);
  }
  file.write_rows(kStarsName, io::Type::int64, 0, std::ssize(stars), stars.data());
  file.write_rows(kStarSizeName, io::Type::float64, 0, std::ssize(ratios), ratios.data());
}

}  // namespace skysharp::pipeline
