#include "commands/run/output/psf_check.hpp"

#include <fmt/format.h>

#include "core/stop.hpp"
#include "psf/stellar_locus.hpp"
#include "results/format.hpp"
#include "results/output_file.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

constexpr Flags kSpoilt = bit(Flag::edge) | bit(Flag::saturated) | bit(Flag::blended);
/// The error in the model's size that is reported.
constexpr double kTolerance = 0.03;

psf::StellarLocus stars_of(io::Hdf5File& file, const Plan::Field& field) {
  std::vector<psf::StarCandidate> candidates;
  for (std::int64_t done = 0; done < field.objects(); done += results::OutputFile::kBatch) {
    stop_if_overdue();
    const std::int64_t first = field.first_row + done;
    const std::int64_t count = std::min(results::OutputFile::kBatch, field.objects() - done);
    const std::vector flags = file.get<Flags>("objects/flags", first, count);
    const std::vector sizes = file.get<float>("objects/observed_size", first, count);
    const std::vector psf_sizes = file.get<float>("objects/psf_size", first, count);
    const std::vector snrs = file.get<float>("objects/snr", first, count);
    for (std::int64_t i = 0; i < count; ++i) {
      const float ratio = sizes[i] / psf_sizes[i];
      if ((flags[i] & kSpoilt) == 0 && std::isfinite(ratio)) candidates.push_back({ratio, snrs[i]});
    }
  }
  const psf::StellarLocus locus = psf::find_stars(candidates);
  // A cube is a selection, in which a few objects of one size are as likely to be galaxies.
  const bool telling = field.ready_cut.empty() || 2 * locus.stars > std::ssize(candidates);
  return telling ? locus : psf::StellarLocus();
}

}  // namespace

void check_psfs(io::Hdf5File& results, const Plan& plan) {
  std::vector<std::int64_t> stars;
  std::vector<double> ratios;
  for (const Plan::Field& field : plan.fields) {
    const psf::StellarLocus locus = stars_of(results, field);
    if (std::abs(locus.size_ratio - 1) > kTolerance) {
      warn(fmt::format("{}: its PSF model is {:.0f}% too {} for its {} bright stars",
                       field.settings.pixels().string(), 100 * std::abs(1 / locus.size_ratio - 1),
                       locus.size_ratio < 1 ? "wide" : "narrow", locus.stars));
    }
    stars.push_back(locus.stars);
    ratios.push_back(locus.size_ratio);
  }
  results.write_rows(results::kStarsName, Type::int64, 0, std::ssize(stars), stars.data());
  results.write_rows(results::kStarSizeName, Type::float64, 0, std::ssize(ratios), ratios.data());
}

}  // namespace skysharp::commands
