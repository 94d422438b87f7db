// Runs that are killed, crash, fill the disk, or are split into parts.

#include <fstream>

#include <fmt/format.h>

#include "core/random.hpp"
#include "io/files.hpp"
#include "parallel/dispatcher.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::ElementsAre;

void flip_byte(const Path& path, std::int64_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(byte ^ 1));
}

class Production : public InFolder {
 protected:
  Production() {
    succeed("simulate --output . --kind stamps --count 100 --stamp-size 32");
    succeed("run run.toml --method tikhonov --output clean.h5");
  }

  static void expect_same_as_clean() {
    EXPECT_EQ(Results("out.h5").digest(), Results("clean.h5").digest());
    succeed("verify out.h5");
    EXPECT_FALSE(exists(Path("out.h5.partial")));
  }

  const std::string run_ =
      "run run.toml --method tikhonov --output out.h5 --threads 1 --checkpoint-interval 0";
};

TEST_F(Production, LosesNothingToKillsAtRandomSteps) {
  Random random(1, 0, Purpose::object);
  int killed = 0;
  for (int trial = 0; trial < 12; ++trial) {
    remove(Path("out.h5"));
    const int ranks = trial % 4 == 0 ? 2 : 0;
    const std::string fault = fmt::format("KILL_AT={}", random.integer(1, 150));
    killed += with_fault(fault, run_, ranks).status != 0 ? 1 : 0;
    succeed(run_, trial % 4 == 1 ? 3 : 0);
    SCOPED_TRACE(fault);
    expect_same_as_clean();
  }
  EXPECT_GE(killed, 6);
}

TEST_F(Production, ACompleteOutputIsLeftAlone) {
  succeed(run_);
  const std::string bytes = io::read_all("out.h5");
  create_directory(Path("out.h5.partial"));
  EXPECT_THAT(succeed(run_, 2), HasSubstr("out.h5 is already complete"));
  EXPECT_FALSE(exists(Path("out.h5.partial")));
  const Finished other = skysharp(run_ + " --target-fwhm 2");
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.output, HasSubstr("out.h5: exists, and was made with a different target-fwhm"));
  EXPECT_EQ(io::read_all("out.h5"), bytes);
}

TEST_F(Production, OverwritingStillResumesTheSameRun) {
  ASSERT_EQ(skysharp(run_ + " --overwrite --time-limit 0.001").status, 75);
  EXPECT_THAT(succeed(run_ + " --overwrite"), HasSubstr("Resuming after"));
  expect_same_as_clean();
}

TEST_F(Production, AFullDiskIsNamedAndTheRunResumes) {
  for (const int write : {1, 25, 60, 61, 70, 75, 83, 90}) {
    remove(Path("out.h5"));
    const Finished full =
        with_fault(fmt::format("FULL_AT={}", write), run_, write % 3 == 0 ? 2 : 0);
    EXPECT_EQ(full.status, 1) << write << full.output;
    EXPECT_THAT(full.output, ::testing::ContainsRegex("out.h5.*No space left on device"));
    succeed(run_);
    expect_same_as_clean();
  }
}

TEST_F(Production, AUnitThatCrashesTwiceIsSetAside) {
  const std::string fault = fmt::format("CRASH_AT={}", 20 * 32 * 32 + 1);
  EXPECT_GT(with_fault(fault, run_).status, 128);
  EXPECT_NE(with_fault(fault, run_, 2).status, 0);
  const Finished third = with_fault(fault, run_);
  expect_failure(third, "observed.fits: a unit of its objects crashed two jobs");
  EXPECT_THAT(third.output, HasSubstr("16 crashed"));
  std::vector expected = Results("clean.h5").column<Flags>("flags");
  std::fill_n(expected.begin() + 16, 16, bit(Flag::crashed));
  EXPECT_EQ(Results("out.h5").column<Flags>("flags"), expected);
  succeed(run_);
  expect_same_as_clean();
}

TEST_F(Production, TooManyFailuresStopTheRun) {
  write_cube("blank.fits", std::vector<Image>(2000, Image::Zero(8, 8)));
  write_image("one.fits", Blob{4, 4}.draw(9));
  const std::string run = "run --stamps blank.fits --psf one.fits --output out.h5";
  const Finished stopped = skysharp(run, 2);
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.output, HasSubstr("--max-failure-rate"));
  const Finished resumed = skysharp(run + " --max-failure-rate 1");
  EXPECT_THAT(resumed.output, HasSubstr("Resuming after"));
  expect_failure(resumed, "nothing was restored: 2000 of its 2000 objects are no_noise");
}

TEST_F(Production, VerifyCatchesAFlippedByteAnywhere) {
  const io::ByteRange stamps = Results("clean.h5").file().extent("stamps/restored");
  const io::ByteRange flux = Results("clean.h5").file().extent("objects/flux");
  const auto verdict = [](std::uint64_t offset, int ranks) {
    flip_byte("clean.h5", offset);
    const Finished check = skysharp("verify clean.h5", ranks);
    flip_byte("clean.h5", offset);
    EXPECT_EQ(check.status, 2) << offset;
    return check.output;
  };
  EXPECT_THAT(verdict(stamps.first + stamps.count - 1, 2), HasSubstr("the first in row 99"));
  EXPECT_THAT(verdict(flux.first, 0), HasSubstr("clean.h5: its table or its metadata has changed"));
  Random random(2, 0, Purpose::object);
  for (int i = 0; i < 20; ++i) verdict(random() % stamps.first, 0);
  ASSERT_EQ(skysharp(run_ + " --time-limit 0.001").status, 75);
  EXPECT_THAT(skysharp("verify clean.h5 out.h5").output, HasSubstr("out.h5: is not complete"));
}

TEST_F(Production, WarnsOfABadLaunch) {
  EXPECT_THAT(succeed("run run.toml --dry-run --threads 4096"), HasSubstr("oversubscribed"));
  EXPECT_THAT(shell(command_line(run_, 0, "env SLURM_NTASKS=8")).output,
              HasSubstr("Slurm has 8 tasks, and MPI has 1"));
}

TEST_F(Production, ScalingComparesRates) {
  succeed(run_, 2);
  succeed("run run.toml --threads 1 --output one.h5");
  succeed("scaling out.h5 one.h5 --output study");
  const auto seconds = [](const char* name) {
    return Results(name).file().get<double>("run/wall_seconds")[0];
  };
  const double speed_up = seconds("one.h5") / seconds("out.h5");
  EXPECT_THAT(io::read_all("study.csv"),
              HasSubstr(fmt::format("\n2,1,100,{:.3f},{:.3f},{:.3f},", seconds("out.h5"), speed_up,
                                    speed_up / 2)));
  EXPECT_THAT(io::read_all("study.svg"), HasSubstr("<polyline"));
}

using Parts = InFolder;

TEST_F(Parts, MergeToWhatOneJobGives) {
  for (int i = 1; i <= 4; ++i) {
    succeed(
        fmt::format("simulate --output f{0} --seed {0} --count {0}0 --width 300 --height 300", i));
  }
  const std::string run =
      "run --image 'f*/image.fits' --catalog 'f*/catalog.fits' --psf 'f*/field.psf' "
      "--copy-columns STAR ";
  succeed(run + "--output whole.h5");
  create_directories(Path("a/100%b"));
  for (int part = 1; part <= 3; ++part)
    succeed(run + fmt::format("--parts 3 --part {0} --output a/100%b/{0}.h5", part));
  succeed(run + "--parts 3 --part 3 --output other.h5 --target-fwhm 2");

  for (const auto& [last, message] :
       {std::pair("", "part 3 is missing"), std::pair("a/100%b/1.h5", "is the same part as"),
        std::pair("other.h5", "other.h5: has a different target-fwhm"),
        std::pair("f1/image.fits", "image.fits: cannot open it as HDF5")}) {
    const Finished refused = skysharp(fmt::format("merge a/*/[12].h5 {} --output a/all.h5", last));
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.output, HasSubstr(message));
  }
  succeed("merge a/*/3.h5 a/*/[12].h5 --output a/all.h5");
  rename(Path("a"), Path("moved"));
  {
    Results merged("moved/all.h5");
    EXPECT_EQ(merged.digest(), Results("whole.h5").digest());
    EXPECT_EQ(merged.column("STAR"), Results("whole.h5").column("STAR"));
    EXPECT_THAT(merged.file().get<std::int64_t>("fields/first_row"), ElementsAre(0, 10, 30, 60));
  }
  EXPECT_LT(file_size(Path("moved/all.h5")) * 10, file_size(Path("whole.h5")));
  succeed("verify moved/all.h5", 2);
  remove(Path("moved/100%b/2.h5"));
  EXPECT_THAT(skysharp("verify moved/all.h5").output,
              HasSubstr("2.h5, which holds stamps, is missing"));
}

TEST(Dispatcher, KeepsRanksOnTheirOwnRunsUntilOthersNeedHelp) {
  const std::vector<parallel::Run> runs{{0, 5}, {5, 6}, {6, 8}};
  parallel::Dispatcher dispatcher(runs, 2);
  std::vector<std::int64_t> given;
  for (const int rank : {0, 1, 1, 0, 1, 1, 0, 1, 0})
    given.push_back(dispatcher.next(rank).value_or(-1));
  EXPECT_THAT(given, ElementsAre(0, 5, 6, 1, 7, 2, 3, 4, -1));
}

}  // namespace
}  // namespace skysharp::testing
