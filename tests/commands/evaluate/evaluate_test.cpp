#include "commands/evaluate/comparison.hpp"
#include "commands/shared/result_table.hpp"
#include "io/files.hpp"
#include "io/table_reader.hpp"
#include "sky/stamp.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::ElementsAre;

TEST(Comparison, GivesThePapersErrorsInTheCentralWindow) {
  const Image truth = Blob{32, 32, 3}.blurred(kTargetSigma).draw(64);
  Image brighter = 1.1F * cut(truth, Box::of(truth).resized(48, 48));
  brighter(0, 0) = 100;
  EXPECT_NEAR(commands::restoration_error(brighter, truth).pixel, 0.01, 1e-5);
  EXPECT_NEAR(commands::restoration_error(brighter, truth).shape, 0, 1e-5);

  const Image stretched = Blob{32, 32, 3.15, 2.85, 1}.blurred(kTargetSigma).draw(64);
  EXPECT_NEAR(commands::restoration_error(stretched, truth).shape, 0.05, 0.001);

  const commands::RestorationError lost = commands::restoration_error(truth * kMissing, truth);
  EXPECT_EQ(lost.pixel, 1);
  EXPECT_EQ(lost.shape, 1);
}

TEST(ResultTable, KeepsTextAsText) {
  const commands::ResultTable table{{"name", "value"}, {{"=a,\"b\"", "-1.5"}}};
  EXPECT_EQ(table.csv(), "name,value\n\"'=a,\"\"b\"\"\",-1.5\n");
}

using Evaluate = InFolder;

TEST_F(Evaluate, RanksMethodsInEachBinOfTrueSnr) {
  succeed("simulate --output . --kind stamps --count 60 --snr-min 20 --snr-max 200");
  succeed("run run.toml --output net.h5");
  succeed("run run.toml --output linear.h5 --method tikhonov");
  const std::string command = "evaluate net.h5 linear.h5 --truth truth.fits --snr-edges 60";
  EXPECT_THAT(succeed(command + " --output errors.csv", 2), HasSubstr("pixel_q3"));

  const auto table = io::parse_text_table(io::read_all("errors.csv"), "errors.csv", false);
  const auto column = [&](const char* name) { return table->numbers(table->require({name})); };
  EXPECT_THAT(table->texts(table->require({"bin"})),
              ElementsAre("0..60", "60..", "all", "0..60", "60..", "all"));
  const auto truth = io::open_table({"truth.fits"});
  EXPECT_EQ(column("objects")[0], std::ranges::count_if(truth->numbers(truth->require({"SNR"})),
                                                        [](double snr) { return snr < 60; }));
  const std::vector pixel = column("pixel");
  EXPECT_LT(pixel[1], pixel[0]);
  for (int bin = 0; bin < 3; ++bin) {
    EXPECT_LT(pixel[bin], pixel[bin + 3]);
    EXPECT_LT(column("pixel_q1")[bin], pixel[bin]);
    EXPECT_GT(column("shape_q3")[bin], column("shape")[bin]);
    EXPECT_GT(column("ms")[bin], 0);
  }

  write_cube("short.fits", {noise(64, 64)});
  expect_refusal(command + " --output errors.csv", "--overwrite");
  expect_refusal(command + " --output net.h5 --overwrite", "also an input");
  expect_refusal(command + " 50", "must rise");
  expect_refusal("evaluate net.h5", "needs --truth");
  expect_refusal("evaluate net.h5 --truth short.fits", "60 objects are not the 1");
}

}  // namespace
}  // namespace skysharp::testing
