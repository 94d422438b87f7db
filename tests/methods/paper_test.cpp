// The paper's other methods and sources, through the program.

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/planes.hpp"
#include "sim/real_galaxy.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using Paper = InFolder;
using ::testing::Each;

TEST_F(Paper, LowRankGroupsDoNotDependOnRanksOrRestarts) {
  succeed("simulate --kind stamps --count 210 --stamp-size 40 --output .");
  const std::string run = "run run.toml --method lowrank --threads 1 --output ";
  succeed(run + "one.h5 --group-size 100");
  EXPECT_EQ(skysharp(run + "three.h5 --group-size 100 --time-limit 0.001", 2).status, 75);
  succeed(run + "three.h5 --group-size 100", 3);
  succeed(run + "whole.h5");
  for (const std::int64_t row : {0, 120, 209}) {
    const Image alone = Results("one.h5").stamp(row);
    EXPECT_LT(relative_error(Results("three.h5").stamp(row), alone), 1e-5);
    EXPECT_GT(relative_error(Results("whole.h5").stamp(row), alone), 1e-3);
  }
}

TEST_F(Paper, OptionsReachTheirMethodsAndNoOthers) {
  succeed("simulate --kind stamps --count 4 --stamp-size 40 --snr-min 50 --output .");
  const auto run = [](const std::string& options) {
    succeed("run run.toml --output out.h5 --overwrite --method " + options);
    return Results("out.h5");
  };
  const auto chi2 = [&](const std::string& options) { return run(options).column("chi2")[0]; };
  EXPECT_GT(chi2("tikhonov --lambda-multiplier 100"), chi2("tikhonov"));
  EXPECT_GT(chi2("tikhonov --lambda-rule fixed --lambda-multiplier 1e3"), 1.2);
  EXPECT_NE(chi2("tikhonet --lambda-rule sure-projection"), chi2("tikhonet"));
  EXPECT_NE(chi2("lowrank --threshold soft"), chi2("lowrank"));
  const double from_high_rho = run("admmnet --rho 200").column("iterations")[0];
  EXPECT_LT(from_high_rho, run("admmnet").column("iterations")[0]);
  EXPECT_THAT(run("sparse").column("iterations"), Each(::testing::Gt(2)));
  EXPECT_NE(
      run("sparse --lambda-multiplier 1e-6").column<Flags>("flags")[0] & bit(Flag::not_converged),
      0);
  const Finished refused = skysharp("run run.toml --output other.h5 --rho 5");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.output, HasSubstr("sharpnet takes no --rho"));
}

TEST(RealGalaxy, LosesItsPsfAndIsTurnedStretchedAndMoved) {
  const sim::RealGalaxy galaxy{7 * Blob{29.5, 32, 5, 3}.blurred(1.2).draw(60, 65),
                               Blob{10, 10, 1.2}.draw(21), 0.6};
  const Eigen::Matrix2d distortion{{0, 1.1}, {-1, 0}};
  const Image truth = 7 * Blob{23.4, 25.1, 1.8, 3.3}.blurred(1.5).draw(48);
  EXPECT_LT(relative_error(
                galaxy.deconvolved(distortion, 48, 23.4, 25.1).through(Blob{12, 12, 1.5}.draw(25)),
                truth),
            2e-3);
}

TEST_F(Paper, SimulatesAndTrainsOnTheUsersGalaxiesAndPsfs) {
  write_image("galaxy.fits", 1e-3F * Blob{30, 30, 5}.blurred(1.2).draw(61));
  write_image("faint.fits", 1e-9F * Blob{30, 30, 2}.draw(61));
  write_image("hubble.fits", Blob{10, 10, 1.2}.draw(21));
  write_cube("ours.fits", {Blob{16, 16, 4}.draw(32), Blob{16, 16, 4}.draw(32)});
  const std::string header =
      "GAL_FILENAME,GAL_HDU,PSF_FILENAME,PSF_HDU,PIXEL_SCALE,NOISE_VARIANCE\n";
  io::write_all("library.csv", header +
                                   "galaxy.fits,0,hubble.fits,0,0.03,1e-16\n"
                                   "faint.fits,0,hubble.fits,0,0.03,1e-16\n");
  const std::string own = " --galaxies library.csv --psf ours.fits --psf-sampling 0.5 ";
  succeed("simulate --kind stamps --count 8 --snr-min 500 --output sim" + own);
  succeed("run sim/run.toml --output out.h5");
  EXPECT_THAT(Results("out.h5").column("psf_size"), Each(::testing::DoubleNear(2, 0.01)));
  EXPECT_THAT(Results("out.h5").column("size"), Each(::testing::DoubleNear(3.06, 0.06)));

  const std::string train =
      "train --method admmnet --widths 2 2 --sizes 32 --batch 4 --validation 4 --calibration 0 "
      "--epochs 1 --steps "
      "2 "
      "--varied-share 0 --overwrite --output model.h5" +
      own;
  succeed(train);
  succeed("run sim/run.toml --method admmnet --model model.h5 --output denoised.h5");
  io::write_all("library.csv", header + "lost.fits,0,hubble.fits,0,0.03,1e-16\n");
  const Finished refused = skysharp(train);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.output, HasSubstr("lost.fits"));
}

}  // namespace
}  // namespace skysharp::testing
