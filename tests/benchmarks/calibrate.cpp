// Fits the calibration of a method's error bars, as `train` does for a model, and prints it.
// Usage: skysharp_calibrate METHOD [GALAXIES]

#include <fmt/format.h>
#include <omp.h>

#include "commands/train/calibration.hpp"
#include "models/model_file.hpp"
#include "sim/psf.hpp"

int main(int argc, char** argv) try {
  using namespace skysharp;
  if (argc < 2) return 2;
  const std::int64_t galaxies = argc > 2 ? std::stoi(argv[2]) : 400;
  process::Settings processing{&methods::find_method(argv[1])};
  processing.of_method.model = models::model_for(*processing.method, {});
  const methods::Domain domain;
  commands::Sources sources({});
  for (std::int64_t i = 0; i < galaxies; ++i) {
    Random random(1, i, Purpose::psf);
    sources.psfs.push_back(sim::draw_psf(random, domain.fwhm_min, domain.fwhm_max));
  }
  const auto [size, shape] = commands::fit_calibration(kSerial, omp_get_max_threads(), processing,
                                                       {sources, domain, galaxies, 1})
                                 .value();
  fmt::print(".calibration = {{{{{:.2f}, {:.2f}, {:.2f}}}, {{{:.2f}, {:.2f}, {:.2f}}}}}\n",
             size.scale, size.recovery, size.ceiling, shape.scale, shape.recovery, shape.ceiling);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
