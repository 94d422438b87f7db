// Surveys whose inputs are missing, damaged or changed.

#include <sys/resource.h>

#include "commands/small_survey.hpp"
#include "io/fits.hpp"

namespace skysharp::testing {
namespace {

using ::testing::Not;

using Gaps = SmallSurvey;

TEST_F(Gaps, EveryCommandNamesOneUntilItIsFilled) {
  rename(Path("f2.fits"), Path("away"));
  for (const std::string& command : {to_out_, to_out_, std::string("verify out.h5"),
                                     std::string("merge out.h5 --output all.h5 --overwrite"),
                                     std::string("report out.h5 --overwrite")}) {
    expect_refusal(command, "f2.fits: No such file");
    EXPECT_THAT(succeed(command + " --accept-gaps"), HasSubstr("f2.fits: No such file"));
  }
  EXPECT_THAT(io::read_all("out.html"), HasSubstr("has gaps in 1 of its 4 fields"));
  EXPECT_THAT(succeed("export out.h5 --output out.csv"), HasSubstr("f2.fits: No such file"));

  rename(Path("away"), Path("f2.fits"));
  EXPECT_EQ(reads_of(to_out_), 1 + kReadsOfAField);
  expect_undisturbed();
  succeed("verify out.h5");
}

TEST_F(Gaps, AFieldThatCouldNotBeCountedMovesTheRowsAfterIt) {
  rename(Path("f1.csv"), Path("away"));
  expect_failure(skysharp(to_out_ + " --overwrite --mosaic mosaic.fits", 2), "f1.csv");
  rename(Path("away"), Path("f1.csv"));
  EXPECT_THAT(succeed(to_out_ + " --mosaic mosaic.fits", 3),
              HasSubstr("Resuming after 24 objects"));
  expect_undisturbed();
  EXPECT_EQ(io::FitsHdu::list({"mosaic.fits"}, io::FitsHdu::Kind::image).size(), 4);
}

TEST_F(Gaps, APassingReadErrorCostsOnlyItsUnits) {
  write_cube("cube.fits", std::vector(64, Image(noise(16, 16) + 900 * Blob{8, 8, 2}.draw(16))));
  run_ = "run --stamps cube.fits" + options_;
  const std::string run = run_ + " --output out.h5";
  expect_failure(with_fault(at_read(40, "cp cube.fits whole; truncate -s 5760 cube.fits"), run),
                 "lacks 32 of its 64 objects: cube.fits");
  EXPECT_THAT(Results("out.h5").file().get_texts("fields/error")[0], HasSubstr("cube.fits"));
  expect_refusal("verify out.h5", "cube.fits");
  expect_refusal(run, "cube.fits: is truncated");

  rename(Path("whole"), Path("cube.fits"));
  EXPECT_LT(reads_of(run), 40);
  expect_undisturbed();
}

TEST_F(Gaps, AFileThatIsOnlyTouchedCostsNothing) {
  const Finished run =
      with_fault(at_read(6, "cp f1.fits copy; mv copy f1.fits; touch f?.csv"), to_out_);
  EXPECT_EQ(run.status, 0) << run.output;
  expect_undisturbed();
}

TEST_F(Gaps, InputsThatChangeDuringARunAreNamedAndRedone) {
  for (const auto& [file, change] :
       {std::pair("f3.csv", "(head -n 1 f3.csv; tail -n +2 f3.csv | sort -r) >new; mv new f3.csv"),
        std::pair("f2.csv", "head -n 4 f2.csv >new; cat new >f2.csv"),
        std::pair("f4.fits", "touch -r f4.fits spare.fits; cp -p spare.fits f4.fits"),
        std::pair("f1.fits", "cp spare.fits f1.fits")}) {
    remove(Path("out.h5"));
    expect_failure(with_fault(at_read(kPlanningReads + kReadsOfAField + 1, change), to_out_),
                   std::string(file) + ": has changed during the run");
    succeed(to_out_);
    expect_undisturbed();
  }
}

TEST_F(Gaps, AnotherFileOfTheSameNameSizeAndTimeIsNotTheSame) {
  shell("mkdir g r; cp f1.fits g/image.fits; cp f2.fits r/image.fits; touch -r g/* r/*");
  const std::string run = "run --catalog f1.csv --output out.h5" + options_;
  succeed(run + " --image g/image.fits");
  expect_refusal(run + " --image r/image.fits", "g/image.fits, which is not among these inputs");
  shell("cp -r g moved; cp -p r/image.fits g");
  expect_refusal(run + " --image g/image.fits", "a different version of g/image.fits");
  EXPECT_THAT(succeed(run + " --image moved/image.fits"), HasSubstr("already complete"));
}

TEST_F(Gaps, OverwriteRedoesOnlyAChangedFieldAndSaysSo) {
  succeed(to_out_);
  write_field("f3", 9);
  expect_refusal(to_out_, "a different version of f3.fits, f3.csv");
  const std::string said = succeed(to_out_ + " --overwrite");
  EXPECT_THAT(said, HasSubstr("Replacing the work that was done with a different version of f3"));
  EXPECT_THAT(said, HasSubstr("Resuming after 22 objects"));
  expect_undisturbed();
}

TEST_F(Gaps, AnInputThatIsBrieflyAbsentLosesNoWork) {
  for (const std::string inputs :
       {"--field-table fields.csv", "--image 'f*.fits' --catalog 'f*.csv'"}) {
    run_ = "run " + inputs + options_;
    const std::string run = run_ + " --output out.h5 --overwrite";
    remove(Path("out.h5"));
    ASSERT_EQ(
        with_fault(at_read(kPlanningReads + 3 * kReadsOfAField, "kill -USR1 $PPID"), run).status,
        75);
    rename(Path("f1.fits"), Path("away"));
    const Finished resumed = skysharp(run);
    EXPECT_THAT(resumed.output, HasSubstr("Resuming after"));
    expect_failure(resumed, "f1.fits: No such file");
    rename(Path("away"), Path("f1.fits"));
    expect_undisturbed();
  }
}

TEST_F(Gaps, APatternsFileIsExpectedUntilItIsRenamedOrGivenUp) {
  run_ = "run --image 'f*.fits' --catalog 'f*.csv'" + options_;
  const std::string run = run_ + " --output out.h5";
  succeed(run);
  rename(Path("f4.fits"), Path("away"));
  expect_refusal(run + " --overwrite", "f4.fits: No such file");
  EXPECT_EQ(Results("out.h5").column("id").size(), 30);
  shell("mv away f5.fits; mv f4.csv f5.csv");
  EXPECT_THAT(succeed(run), HasSubstr("already complete"));

  io::write_all("f6.fits", "rubbish");
  remove(Path("out.h5"));
  expect_refusal(run, "f6");
  remove(Path("f6.fits"));
  expect_refusal(run + " --overwrite", "f6.fits: No such file");
  succeed(run + " --overwrite --accept-gaps");
  expect_undisturbed();
}

TEST_F(Gaps, AMosaicKeepsAPlaceForEveryField) {
  const std::string run = to_out_ + " --mosaic mosaic.fits";
  const auto painted = [] {
    std::string numbers;
    for (const io::Location& hdu : io::FitsHdu::list({"mosaic.fits"}, io::FitsHdu::Kind::image))
      numbers += hdu.extension;
    return numbers;
  };
  rename(Path("f1.fits"), Path("away1"));
  expect_refusal(run, "f1.fits");
  EXPECT_EQ(painted(), "123");
  shell("mv away1 f1.fits; mv f3.fits away3");
  expect_refusal(run, "f3.fits");
  EXPECT_EQ(painted(), "013");
  EXPECT_EQ(Results("out.h5").file().get_texts("fields/image")[2], "f3.fits");
  rename(Path("away3"), Path("f3.fits"));
  succeed(run);
  EXPECT_EQ(painted(), "0123");
}

TEST_F(Gaps, AMosaicFollowsTheOutputsRowsWhenAGapsCatalogueChanges) {
  const std::string run = to_out_ + " --mosaic mosaic.fits";
  remove(Path("f1.fits"));
  expect_refusal(run, "f1.fits");
  shell("mv mosaic.fits first.fits; head -n 2 spare.csv >f1.csv");
  expect_refusal(run, "f1.fits");
  EXPECT_EQ(shell("cmp mosaic.fits first.fits").status, 0);
}

TEST_F(Gaps, ADamagedStampIsNotKept) {
  rename(Path("f2.fits"), Path("away"));
  expect_refusal(to_out_, "f2.fits");
  rename(Path("away"), Path("f2.fits"));
  shell(fmt::format("printf damage | dd of=out.h5 conv=notrunc bs=1 seek={}",
                    Results("out.h5").file().extent("stamps/restored").first));
  expect_refusal(to_out_, "a stamp that was to be kept is damaged");
  succeed(to_out_);
  expect_undisturbed();
}

TEST_F(Gaps, OtherOptionsReplaceUnfinishedWorkOnlyWithAWord) {
  ASSERT_EQ(skysharp(to_out_ + " --time-limit 0.001").status, 75);
  expect_refusal(to_out_ + " --target-fwhm 2", "a different target-fwhm");
  EXPECT_THAT(succeed(to_out_ + " --target-fwhm 2 --overwrite"),
              HasSubstr("Starting afresh, in place of unfinished work"));
}

TEST_F(Gaps, AWholeOutputIsNotReplacedByOneWithGaps) {
  succeed(to_out_ + " --target-fwhm 2");
  const std::string whole = io::read_all("out.h5");
  rename(Path("f2.fits"), Path("away"));
  expect_refusal(to_out_ + " --overwrite", "out.h5 is left as it was");
  EXPECT_EQ(io::read_all("out.h5"), whole);
  rename(Path("away"), Path("f2.fits"));
  EXPECT_EQ(reads_of(to_out_ + " --overwrite"), 1 + kReadsOfAField);
  expect_undisturbed();
}

TEST_F(Gaps, LowRankStartsAgainSinceItCouplesItsObjects) {
  run_ = "run --field-table fields.csv --psf psf.fits --method lowrank --threads 1";
  rename(Path("f2.fits"), Path("away"));
  expect_refusal(run_ + " --output out.h5", "f2.fits");
  rename(Path("away"), Path("f2.fits"));
  EXPECT_THAT(succeed(run_ + " --output out.h5"), HasSubstr("lowrank couples them"));
  expect_undisturbed();
}

TEST_F(Gaps, ARunThatRestoresNothingSaysWhyAndFails) {
  io::write_all("far.csv", "x,y\n-50,-50\n");
  write_image("mask.fits", Image::Ones(kRows, kCols));
  write_cube("cube.fits", std::vector(2, noise(16, 16)));
  write_cube("blank.fits", std::vector<Image>(2, Image::Zero(9, 9)));
  for (const auto& [inputs, why] :
       {std::pair("--image f1.fits --psf psf.fits --catalog far.csv --clip-catalog",
                  "far.csv has no row on"),
        std::pair("--image f1.fits --psf psf.fits --catalog f1.csv --mask mask.fits",
                  "are no_data"),
        std::pair("--stamps cube.fits --psf blank.fits", "are bad_psf")}) {
    remove(Path("out.h5"));
    for (int again = 0; again < 2; ++again) {
      const Finished run = skysharp(fmt::format("run {} --output out.h5", inputs));
      expect_failure(run, why);
      EXPECT_THAT(run.output, Not(HasSubstr("already complete")));
    }
  }
}

TEST_F(Gaps, StagedRowsAreResumedOnlyWithTheSameColumns) {
  ASSERT_EQ(skysharp(to_out_ + " --time-limit 0.001").status, 75);
  {
    io::Hdf5File journal("out.h5.partial/journal.h5", io::Hdf5File::Mode::update);
    Fingerprint other_build = Fingerprint::parse(journal.get_text("fingerprint"));
    other_build.facts.at("set of columns")[0] = 'x';
    journal.rewrite_texts("fingerprint", {other_build.text()});
  }
  expect_refusal(to_out_, "a different set of columns");
}

TEST_F(Gaps, ACubeOverTheLimitIsRefusedAndOneUnderItNeedsLittleMemory) {
  const auto plan = [](std::int64_t stamps) {
    const std::string text =
        fmt::format("{{'descr': '<u1', 'fortran_order': False, 'shape': ({}, 8, 8)}}\n", stamps);
    io::write_all("cube.npy",
                  std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(text.size()) + '\0' + text);
    resize_file(Path("cube.npy"), 256 + 64 * stamps);
    return skysharp("run --stamps cube.npy --psf psf.fits --dry-run --threads 1", 2);
  };
  expect_failure(plan(2'000'000'000), "cube.npy: has 2000000000 stamps, and the limit");
  EXPECT_THAT(plan(1'000'000'000).output, HasSubstr("1000000000 objects in 1 field"));
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  EXPECT_LT(usage.ru_maxrss, 500 << 10);  // kB
}

}  // namespace
}  // namespace skysharp::testing
