#include "commands/evaluate/evaluate.hpp"

#include <list>

#include <fmt/format.h>

#include "commands/evaluate/images.hpp"
#include "commands/evaluate/shear.hpp"
#include "commands/evaluate/stamps.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "io/fits.hpp"
#include "io/location.hpp"
#include "results/origins.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

Options EvaluateSettings::options() {
  return {
      inputs_option(inputs, "Outputs of run, or FITS images such as those of restore"),
      {"truth", &truth,
       "The true stamps or image, such as the truth.fits of simulate; with --shear, a table of "
       "TRUE_G1 and TRUE_G2"},
      {"snr-edges", &snr_edges, "The SNRs at which one bin ends and the next begins", {1, 1e6}},
      {"shear", &shear, "Give the mean shear of outputs of run --shear, and not their errors"},
      {"select", &select, "With --shear: the cuts, such as \"shear_snr > 10 && shear_size > 1\""},
      {"weight-column", &weight_column, "With --shear: the column of the objects' weights"},
      {"half-weight-snr",
       &half_weight_snr,
       "With --shear: also weigh by 1 / (1 + (this / shear_snr)^2)",
       {0, 1e6}},
      {"output", &output, "Also write the table to this CSV file"},
      {"maps", &maps,
       "For images: write the maps of squared error, PSNR and SSIM to this FITS file"},
      overwrite_option(overwrite)};
}

Outcome evaluate(const parallel::World& world, const EvaluateSettings& settings) {
  world.on_root([&] {
    std::vector<Path> inputs = settings.inputs;
    inputs.push_back(settings.truth);
    for (Path& input : inputs) input = io::Location::parse(input).file;
    const bool weighs = !settings.weight_column.empty() || settings.half_weight_snr > 0;
    if (!settings.shear && (weighs || !settings.select.empty()))
      throw InputError("cuts and weights need --shear");
    const bool images = !settings.shear && io::is_fits(inputs[0]);
    if (!settings.maps.empty() && (!images || settings.maps == settings.output))
      throw InputError("maps needs FITS images to score, and a file of its own");
    std::list<io::Claim> claims;
    for (const Path& output : {settings.output, settings.maps}) {
      if (!output.empty()) claims.emplace_back(output, settings.overwrite, inputs);
    }
    if (!images) results::protect_origins(settings.output, settings.inputs);
    const ResultTable table = (images           ? evaluate_images
                               : settings.shear ? evaluate_shear
                                                : evaluate_stamps)(settings);
    fmt::print("{}", table.aligned());
    if (!settings.output.empty()) io::write_all(settings.output, table.csv());
  });
  return Outcome::complete;
}

}  // namespace skysharp::commands
