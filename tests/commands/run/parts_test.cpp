// Surveys that are split into parts, and merged.

#include <fstream>

#include <hdf5.h>

#include "commands/small_survey.hpp"
#include "io/fits.hpp"
#include "io/fits_writer.hpp"
#include "results/output_file.hpp"

namespace skysharp::testing {
namespace {

class SurveyInParts : public SmallSurvey {
 protected:
  [[nodiscard]] std::string part(int number, int parts = 2) const {
    return run_ + fmt::format(" --parts {0} --part {1} --output part-{1}.h5", parts, number);
  }
  const std::string merge_ = "merge part-*.h5 --output out.h5 --overwrite";
};

TEST_F(SurveyInParts, ARepairedFieldConcernsItsOwnPartAlone) {
  rename(Path("f4.fits"), Path("repaired.fits"));
  succeed(part(1));
  const std::string first = io::read_all("part-1.h5");
  expect_refusal(part(2), "f4.fits");
  expect_refusal(merge_, "f4.fits");
  shell("sed -i s/f4.fits/repaired.fits/ fields.csv");
  EXPECT_THAT(succeed(part(1)), HasSubstr("already complete"));
  succeed(part(2));
  EXPECT_EQ(io::read_all("part-1.h5"), first);
  succeed(merge_);
  expect_undisturbed();
}

TEST_F(SurveyInParts, AnUnreadableExposureMovesNoCcdToAnotherPart) {
  for (const std::string name : {"a", "b", "c"}) {
    io::FitsWriter exposure("exposure-" + name);
    for (int ccd = 0; ccd < 2; ++ccd) {
      exposure.add_image({64, 64});
      exposure.write_pixels(0, noise(64, 64, name[0] + ccd) + 900 * Blob{30, 30, 2.5}.draw(64));
    }
    exposure.finish();
  }
  io::write_all("one.csv", "x,y\n31,31\n");
  run_ = "run --image 'exposure-*[*]' --catalog one.csv --clip-catalog" + options_;
  shell("cp exposure-a whole; truncate -s 30000 exposure-a");
  expect_refusal(part(1, 4), "exposure-a");
  expect_refusal(part(2, 4), "exposure-a");
  for (const int number : {3, 4}) succeed(part(number, 4));
  rename(Path("whole"), Path("exposure-a"));
  for (const int number : {1, 2}) succeed(part(number, 4));
  EXPECT_THAT(succeed(part(3, 4)), HasSubstr("already complete"));
  succeed(merge_);
  expect_undisturbed();
}

TEST_F(SurveyInParts, OfDifferentSurveysDoNotMerge) {
  succeed(part(1));
  shell("sed -i 's/f[13]/spare/g' fields.csv");
  succeed(part(2));
  expect_refusal(merge_, "part-2.h5: was made from another list of fields than part-1.h5");
}

TEST_F(SurveyInParts, MadeFromTwoVersionsOfASharedFileDoNotMerge) {
  succeed(part(1));
  write_image("psf.fits", Blob{7, 7, 1.6}.draw(15));
  succeed(part(2));
  expect_refusal(merge_, "psf.fits than part-1.h5");
}

TEST_F(SurveyInParts, AFileThatOnlyAnotherPartHasSeenIsNamed) {
  run_ = "run --image 'f*.fits' --catalog 'f*.csv'" + options_;
  write_field("f5", 6);
  succeed(part(1));
  rename(Path("f5.fits"), Path("away"));
  succeed(part(2));
  expect_refusal(merge_, "f5.fits: is in no part");
}

TEST_F(SurveyInParts, WithGapsDoNotReplaceAWholeMerge) {
  for (const int number : {1, 2}) succeed(part(number));
  succeed(merge_);
  const std::string whole = io::read_all("out.h5");
  remove(Path("f1.fits"));
  expect_refusal(run_ + " --output other.h5", "f1.fits");
  expect_refusal("merge other.h5 --output out.h5 --overwrite", "out.h5 is left as it was");
  EXPECT_EQ(io::read_all("out.h5"), whole);
}

TEST_F(SurveyInParts, OneThatHasMovedRecordsItsNewPlaceAcrossAStop) {
  succeed(part(1));
  shell("mkdir moved; cp f* psf.fits part-1.h5 moved");
  current_path(Path("moved"));
  ASSERT_EQ(skysharp(part(1) + " --time-limit 0.001").status, 75);
  for (const int number : {1, 2}) succeed(part(number));
  succeed(merge_);
  expect_undisturbed();
}

TEST_F(SurveyInParts, EveryReaderNoticesOneThatWasRedoneOrIsGone) {
  for (const int number : {1, 2}) succeed(part(number));
  succeed(merge_);
  const auto expect_all_refuse = [](const std::string& cause) {
    for (const char* command : {"verify out.h5", "report out.h5", "export out.h5 --output out.csv",
                                "evaluate out.h5 --truth psf.fits", "scaling out.h5"})
      expect_refusal(command, cause);
  };
  ASSERT_EQ(skysharp(part(2) + " --target-fwhm 2 --overwrite --time-limit 0.001").status, 75);
  expect_refusal(merge_, "part-2.h5: is being redone");
  succeed(part(2) + " --target-fwhm 2 --overwrite");
  expect_all_refuse("its part part-2.h5 has been redone");
  EXPECT_TRUE(Results("out.h5").stamp(20).isNaN().all())
      << "Other readers must not get its stamps.";
  remove(Path("part-2.h5"));
  expect_all_refuse("its part part-2.h5, which holds stamps, is missing");
}

TEST_F(SurveyInParts, GiveACompleteSetOfMosaics) {
  for (const int number : {1, 2}) succeed(part(number) + " --mosaic sky.fits");
  succeed(part(2) + " --mosaic own-2.fits");
  for (const char* name : {"sky.part-1.fits", "sky.part-2.fits", "own-2.fits"})
    EXPECT_EQ(io::FitsHdu::list({name}, io::FitsHdu::Kind::image).size(), 2);
}

TEST_F(SurveyInParts, MoreThanTheLimitOnOpenFilesReadWhole) {
  constexpr std::int64_t kParts = 1100;
  std::string table = "stamps\n";
  for (int i = 0; i < kParts; ++i) table += "one.fits\n";
  io::write_all("fields.csv", table);
  write_image("one.fits", noise(16, 16) + 900 * Blob{8, 8, 2}.draw(16));
  run_ = "run --field-table fields.csv" + options_;
  succeed(part(1, kParts));
  // The others differ from it in their number alone.
  const std::string bytes = io::read_all("part-1.h5");
  for (std::int64_t number = 2; number <= kParts; ++number) {
    const Path name = fmt::format("part-{}.h5", number);
    std::ofstream(name) << bytes;
    const hid_t file = H5Fopen(name.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t group = H5Gopen2(file, "run", H5P_DEFAULT);
    const hid_t attribute = H5Aopen(group, "part", H5P_DEFAULT);
    ASSERT_GE(H5Awrite(attribute, H5T_NATIVE_INT64, &number), 0);
    for (const hid_t id : {attribute, group, file}) H5Idec_ref(id);
    results::seal(name);
  }
  const Finished merged =
      shell("ulimit -n 1024; " + command_line(merge_, 2) + " && " + command_line("verify out.h5"));
  EXPECT_EQ(merged.status, 0) << merged.output;
  EXPECT_TRUE((Results("out.h5").stamp(kParts - 1) == Results("part-1.h5").stamp(0)).all());
}

}  // namespace
}  // namespace skysharp::testing
