// Whole runs of a simulated field: ranks, restarts and bad input.

#include <fmt/format.h>

#include "io/claim.hpp"
#include "io/files.hpp"
#include "io/planes.hpp"
#include "io/table_reader.hpp"
#include "math/statistics.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

class SimulatedField : public InFolder {
 protected:
  SimulatedField() {
    succeed("simulate --output . --count 300 --width 1700 --height 800 --snr-min 40");
  }

  static std::map<std::string, std::uint64_t> digest(const std::string& options, int ranks = 0) {
    succeed("run run.toml --overwrite --output other.h5 " + options, ranks);
    return Results("other.h5").digest();
  }
};

TEST_F(SimulatedField, IsRestoredCloseToItsTruth) {
  const std::string summary = succeed("run run.toml --output out.h5", 2);
  EXPECT_THAT(summary, HasSubstr("Restored 300 of 300 objects"));
  EXPECT_THAT(summary, HasSubstr("Time by stage"));
  EXPECT_FALSE(exists(Path("out.h5.partial")));

  Results results("out.h5");
  const auto catalog = io::open_table({"catalog.fits"});
  EXPECT_EQ(results.column("id"), catalog->numbers(catalog->require({"NUMBER"})));
  EXPECT_EQ(results.column("x"), catalog->numbers(catalog->require({"X_IMAGE"})));
  const io::Planes truth = io::open_cube({"truth.fits"});
  const std::vector fluxes = results.column<float>("flux");
  Image errors(1, 300);
  Image ratios(1, 300);
  for (Index i = 0; i < 300; ++i) {
    errors(i) = relative_error(results.stamp(i), truth.read(i));
    ratios(i) = fluxes[i] / truth.read(i).sum();
  }
  EXPECT_LT(math::median(errors), 0.17);
  EXPECT_NEAR(math::median(ratios), 1, 0.04);
}

TEST_F(SimulatedField, RanksThreadsAndCheckpointsChangeNothing) {
  const auto expected = digest("--threads 1");
  EXPECT_EQ(digest("--threads 2"), expected);
  EXPECT_EQ(digest("--threads 1", 2), expected);
  EXPECT_EQ(digest("--threads 2 --checkpoint-interval 0", 3), expected);
}

TEST_F(SimulatedField, WorksWithMoreRanksThanObjectsAndWithNone) {
  EXPECT_EQ(digest("--select 'NUMBER <= 2'", 4), digest("--select 'NUMBER <= 2'"));
  succeed("run run.toml --output none.h5 --select 'NUMBER < 0' --accept-gaps", 2);
  EXPECT_TRUE(Results("none.h5").column("id").empty());
}

TEST_F(SimulatedField, StopsAndResumesOnOtherRanks) {
  const std::string run = "run run.toml --output out.h5 --threads 1 ";
  ASSERT_EQ(skysharp(run + "--time-limit 0.001").status, 75);
  EXPECT_FALSE(exists(Path("out.h5")));
  const Finished changed = skysharp(run + "--stamp-size 48");
  EXPECT_EQ(changed.status, 2);
  EXPECT_THAT(changed.output, HasSubstr("a different stamp-size"));
  {
    const io::Claim other_job("out.h5", /*overwrite=*/false);
    EXPECT_THAT(skysharp(run).output, HasSubstr("out.h5: another job is writing it"));
  }
  EXPECT_THAT(succeed(run, 2), HasSubstr("Resuming after"));
  EXPECT_EQ(Results("out.h5").digest(), digest(""));
}

TEST_F(SimulatedField, BadInputGivesOneMessageAndStatus2) {
  io::write_all("short.fits", io::read_start("image.fits", 100'000));
  io::write_all("taken.h5", "precious");
  io::write_all("elsewhere.csv", "x,y\n-1,-1\n-2,-2\n-3,-3\n5,5\n");
  write_cube("three.fits", std::vector(3, noise(16, 16)));
  write_image("empty.fits", Image::Zero(9, 9));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run.toml --output out.h5 --image absent.fits", "absent.fits: No such file"},
      {"run.toml --output out.h5 --image short.fits", "short.fits: is truncated"},
      {"run.toml --output out.h5 --image run.toml", "run.toml: is not a FITS file"},
      {"run.toml --output out.h5 --catalog image.fits", "image.fits: holds no table"},
      {"run.toml --output out.h5 --catalog elsewhere.csv",
       "elsewhere.csv: 3 of its 4 objects are not on"},
      {"run.toml --output out.h5 --psf catalog.fits", "catalog.fits: is not a PSFEx model"},
      {"run.toml --output out.h5 --psf empty.fits", "empty.fits: PSF 1 is empty"},
      {"run.toml --output out.h5 --weight empty.fits --weight-type rms",
       "empty.fits: is 9 x 9 pixels"},
      {"run.toml --output out.h5 --weight image.fits", "image.fits: needs --weight-type"},
      {"run.toml --output out.h5 --weight image.fits --weight-type rms",
       "image.fits: the noise measured"},
      {"run.toml --output out.h5 --model image.fits", "image.fits: cannot open it as HDF5"},
      {"run.toml --output out.h5 --metod tikhonov", "--metod"},
      {"--stamps truth.fits --psf three.fits --output out.h5",
       "three.fits: has 3 PSFs, and truth.fits has 300"},
      {"run.toml --output taken.h5", "taken.h5: exists"},
      {"run.toml --output out.fits", "out.fits: would be HDF5"},
      {"run.toml --output image.fits --overwrite", "image.fits: is also an input"},
      {"run.toml --output absent/out.h5", "absent/out.h5: cannot be written"},
  };
  for (int i = 0; const auto& [arguments, message] : cases) {
    const Finished run = skysharp("run " + arguments, i++ % 4 == 1 ? 3 : 0);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_THAT(run.output, HasSubstr(message));
    EXPECT_EQ(run.output.find("skysharp: "), run.output.rfind("skysharp: ")) << run.output;
  }
  EXPECT_EQ(io::read_all("taken.h5"), "precious");
  EXPECT_FALSE(exists(Path("out.h5")) || exists(Path("out.h5.partial")));
}

TEST_F(SimulatedField, SeparateJobsOnOneMachineDoNotDisturbEachOther) {
  const std::string job = command_line(
      "run run.toml --select 'NUMBER < 2' --method tikhonov --overwrite --output $job.h5");
  const Finished all = shell("for job in 1 2 3 4 5 6; do for i in 1 2 3 4 5 6 7 8; do " + job +
                             " >/dev/null || echo failed; done & done; wait");
  EXPECT_EQ(all.output, "\n");
}

TEST_F(SimulatedField, ADryRunWritesNothing) {
  const std::string estimate = succeed("run run.toml --output out.h5 --dry-run");
  EXPECT_THAT(estimate, HasSubstr("300 objects"));
  EXPECT_THAT(estimate, HasSubstr("Output: 5.0 MB"));
  EXPECT_THAT(succeed("run run.toml --output out.h5 --dry-run --method lowrank"),
              HasSubstr("Time: about"));
  EXPECT_FALSE(exists(Path("out.h5")) || exists(Path("out.h5.partial")));
}

TEST_F(SimulatedField, NoCommandReplacesAnInputOfTheRun) {
  succeed("run run.toml --output out.h5 --method tikhonov");
  const std::string bytes = io::read_all("catalog.fits");
  for (const std::string command :
       {"export out.h5", "merge out.h5", "evaluate out.h5 --truth truth.fits"})
    expect_refusal(command + " --output catalog.fits --overwrite",
                   "catalog.fits: is also an input");
  expect_refusal("report out.h5 --output catalog.fits --overwrite", "must end in .html");
  EXPECT_EQ(io::read_all("catalog.fits"), bytes);
}

TEST_F(SimulatedField, AnotherCatalogueIsNotScoredAgainstTheTruth) {
  io::write_all("other.csv", "x,y\n20,20\n40,40\n");
  succeed("run run.toml --output out.h5 --catalog other.csv");
  expect_refusal("evaluate out.h5 --truth truth.fits", "its catalogue is not that of truth.fits");
}

TEST_F(SimulatedField, BrightStarsHaveNoEllipticityAndGalaxiesHaveOne) {
  succeed("simulate --output bright --count 400 --spacing 48 --snr-min 100 --snr-max 1000");
  succeed("run bright/run.toml --output out.h5 --copy-columns STAR");
  Results results("out.h5");
  const std::vector star = results.column("STAR");
  const std::vector g1 = results.column("g1");
  Eigen::Array22d counts = Eigen::Array22d::Zero();
  for (std::size_t i = 0; i < star.size(); ++i)
    ++counts(star[i] != 0 ? 1 : 0, std::isnan(g1[i]) ? 1 : 0);
  EXPECT_GT(counts(0, 0), 0.95 * counts.row(0).sum());
  EXPECT_GT(counts(1, 1), 0.8 * counts.row(1).sum());
}

TEST_F(SimulatedField, SimulationAndTrainingNeverReplaceTheirPsfs) {
  write_image("psf.fits", Blob{10, 10, 2}.draw(21));
  const std::string bytes = io::read_all("psf.fits");
  expect_refusal("simulate --kind stamps --psf psf.fits --output . --overwrite",
                 "psf.fits: is also an input");
  expect_refusal("train --psf psf.fits --output psf.fits --overwrite",
                 "psf.fits: is also an input");
  EXPECT_EQ(io::read_all("psf.fits"), bytes);
}

using RealField = InFolder;

TEST_F(RealField, EmmiFluxesAgreeWithSExtractorsFromEitherCatalogue) {
  const Path data = SKYSHARP_SOURCE "/../shared/data/emmi";
  if (!exists(data)) GTEST_SKIP() << "The EMMI field is not in ../shared/data.";
  for (const char* kind : {"cat", "ldac"}) {
    succeed(
        fmt::format("run --image '{0}.fits' --psf '{0}.psf' --catalog '{0}.{1}' --output {1}.h5 "
                    "--select 'FLAGS == 0' --copy-columns FLUX_AUTO",
                    (data / "galaxies").string(), kind),
        2);
  }
  Results results("cat.h5");
  EXPECT_EQ(results.column("id"), Results("ldac.h5").column("id"));
  const std::vector ours = results.column<float>("flux");
  const std::vector theirs = results.column<float>("FLUX_AUTO");
  EXPECT_NEAR(math::median(Image::Map(ours.data(), 1, std::ssize(ours)) /
                           Image::Map(theirs.data(), 1, std::ssize(theirs))),
              1, 0.1);
}

}  // namespace
}  // namespace skysharp::testing
