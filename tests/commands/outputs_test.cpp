// What holds for the output of every command: its guard, its name, and resuming it.

#include "commands/small_survey.hpp"
#include "io/claim.hpp"

namespace skysharp::testing {
namespace {

using ::testing::Not;

class Outputs : public SmallSurvey {
 protected:
  struct Command {
    std::string arguments;  ///< the output's name comes last
    std::string extension;
  };

  Outputs() {
    for (const int seed : {1, 2, 3})
      write_image(fmt::format("disc{}.fits", seed),
                  noise(32, 32, seed) + 9000 * Blob{16, 16, 4}.draw(32));
  }

  [[nodiscard]] std::vector<Command> commands() const {
    succeed(run_ + " --output done.h5");
    return {{run_ + " --output", ".h5"},
            {to_out_ + " --overwrite --mosaic", ".fits"},
            {train_ + " --output", ".h5"},
            {"restore disc1.fits --psf psf.fits --method rl --snapshots 1 --output", ".fits"},
            {"merge done.h5 --output", ".h5"},
            {"export done.h5 --output", ".fits"},
            {"export done.h5 --output", ".csv"},
            {"evaluate disc1.fits --truth disc2.fits --output", ".csv"},
            {"report done.h5 --output", ".html"}};
  }

  const std::string train_ =
      "train --widths 2 2 --sizes 24 --batch 4 --group 2 --validation 4 --calibration 0 --epochs 2 "
      "--steps 3 "
      "--threads 1";
  const std::string restore_all_ = "restore disc?.fits --psf psf.fits --method rl --output folder";
};

TEST_F(Outputs, AreGuardedAgainstASecondJob) {
  for (const auto& [arguments, extension] : commands()) {
    const io::Claim first_job("taken" + extension, /*overwrite=*/false);
    expect_refusal(fmt::format("{} taken{} --overwrite", arguments, extension),
                   "another job is writing it");
  }
}

TEST_F(Outputs, AreWrittenThroughSymbolicLinks) {
  create_directory(Path("scratch"));
  for (int i = 0; const auto& [arguments, extension] : commands()) {
    const Path link = fmt::format("link{}{}", i, extension);
    const Path target = fmt::format("scratch/target{}", i++);
    create_symlink(target, link);
    if (i % 2 == 0) io::write_all(target, "stale");
    succeed(fmt::format("{} {} --overwrite", arguments, link.string()));
    EXPECT_TRUE(is_symlink(link)) << arguments;
    EXPECT_GT(file_size(target), 5) << arguments;
  }
  succeed("verify link0.h5 link4.h5 scratch/target4");
}

TEST_F(Outputs, MayHaveAnyNameThatTheFileSystemAllows) {
  Path deep = "night:2 [b]";
  for (int level = 0; level < 5; ++level) deep /= std::string(250, 'd');
  create_directories(deep);
  for (char letter = 'a'; const auto& [arguments, extension] : commands()) {
    const std::string start = std::string(" !~%:(") + letter++;
    const Path name = deep / fmt::format("{:n<{}}{}", start, 255 - extension.size(), extension);
    succeed(fmt::format("{} '{}'", arguments, name.string()), letter == 'b' ? 2 : 0);
    EXPECT_TRUE(exists(name)) << arguments;
  }
  succeed(run_ + " --output ufs:a.h5", 2);
  expect_undisturbed("ufs:a.h5");
}

TEST_F(Outputs, TrainingResumesWithOverwriteToo) {
  const std::string train = train_ + " --output model.h5";
  ASSERT_EQ(skysharp(train + " --overwrite --time-limit 0.001").status, 75);
  EXPECT_THAT(succeed(train + " --overwrite"), HasSubstr("Resuming after step 1"));
  EXPECT_THAT(succeed(train), HasSubstr("already complete"));
  succeed(train_ + " --output whole.h5");
  const auto weights = [](const char* name) {
    return io::Hdf5File(name, io::Hdf5File::Mode::read).get<float>("parameters");
  };
  EXPECT_EQ(weights("model.h5"), weights("whole.h5"));
}

TEST_F(Outputs, RestoringManyObjectsResumes) {
  for (const std::string overwrite : {"", " --overwrite"}) {
    remove_all(Path("folder"));
    create_directory(Path("folder"));
    const Finished stopped = with_fault(
        "ON_RENAME='[ $1 != folder/disc1.fits ] || kill -TERM $PPID'", restore_all_ + overwrite);
    EXPECT_EQ(stopped.status, 75) << stopped.output;
    const std::string said = succeed(restore_all_ + overwrite, 2);
    EXPECT_THAT(said, HasSubstr("Resuming after 1 of 3 objects"));
    EXPECT_THAT(said, Not(HasSubstr("disc1.fits")));
    EXPECT_EQ(shell("ls -A folder | xargs").output, "disc1.fits disc2.fits disc3.fits\n\n");
  }
  EXPECT_THAT(succeed(restore_all_ + " --overwrite"), HasSubstr("wrote folder/disc1.fits"));
  shell("cp disc1.fits disc2.fits");
  expect_refusal(restore_all_, "folder/disc2.fits: exists");
}

TEST_F(Outputs, AStoppedRestorationLeavesNoFiles) {
  create_directory(Path("folder"));
  const Finished stopped =
      shell(command_line("restore disc1.fits --psf psf.fits --method awmle --iterations 1000000 "
                         "--snapshots 500 --output folder/a.fits",
                         0, R"(sh -c 'echo $$ >pid; exec "$0" "$@"')") +
            " & job=$!; until [ -e folder/*.writing ] || ! kill -0 $job; do sleep 0.01; done; "
            "kill -TERM $(cat pid); wait $job");
  EXPECT_EQ(stopped.status, 75) << stopped.output;
  EXPECT_TRUE(is_empty(Path("folder")));
}

}  // namespace
}  // namespace skysharp::testing
