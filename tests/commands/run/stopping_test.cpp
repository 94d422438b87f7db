// Stops in each phase of a run, and ranks that do not wait for each other.

#include "commands/small_survey.hpp"

namespace skysharp::testing {
namespace {

using ::testing::Not;

class Stopping : public SmallSurvey {
 protected:
  /// It waits until the stop is overdue.
  const std::string signal_ = "kill -USR1 $PPID; sleep 0.35";
};

#ifdef SKYSHARP_HAS_SEP
TEST_F(Stopping, PlanningStopsAndKeepsItsDetections) {
  run_ = "run --image 'f*.fits'" + options_;
  const std::string run = run_ + " --output out.h5";
  const std::size_t all = reads_of(run_ + " --output whole.h5");
  const Finished stopped = with_fault(at_read(kPlanningReads + 3, signal_), run);
  EXPECT_EQ(stopped.status, 75);
  EXPECT_THAT(stopped.output, Not(HasSubstr("objects in 4 fields")));
  EXPECT_LE(reads_of(run), all - kPlanningReads - 2);
  expect_undisturbed();

  remove(Path("out.h5"));
  ASSERT_EQ(skysharp(run + " --time-limit 0.001", 2).status, 75);
  EXPECT_LE(reads_of(run), 4 * kReadsOfAField) << "Only the work itself is left.";
  expect_undisturbed();
}
#endif

TEST_F(Stopping, FinishingStopsAndIsAllThatIsLeft) {
  for (const std::string moment : {"journal.h5 ] || [ $(cat count | wc -l) != 2", "latest.h5"}) {
    shell("rm -f out.h5 mosaic.fits count");
    const std::string run = to_out_ + " --mosaic mosaic.fits --overwrite";
    const Finished stopped =
        with_fault(fmt::format("ON_RENAME='echo >>count; [ $1 != out.h5.partial/{} ] || {{ {}; }}'",
                               moment, signal_),
                   run);
    EXPECT_EQ(stopped.status, 75) << stopped.output;
    EXPECT_FALSE(exists(Path("out.h5")) || exists(Path("mosaic.fits")));
    EXPECT_EQ(reads_of(run), 0);
    EXPECT_TRUE(exists(Path("mosaic.fits")));
    expect_undisturbed();
  }
}

TEST_F(Stopping, AnOverdueStopDropsTheUnitInHandAndKeepsTheRest) {
  // As under mpirun, which kills its ranks a second after it passes SIGTERM on.
  const Finished stopped = with_fault(
      at_read(kPlanningReads + 2 * kReadsOfAField, "kill -TERM $PPID; sleep 0.35"), to_out_);
  EXPECT_EQ(stopped.status, 75);
  EXPECT_THAT(stopped.output, HasSubstr("Stopped after 6 of 30 objects"));
  succeed(to_out_);
  expect_undisturbed();
}

TEST_F(Stopping, OtherRanksAreServedWhileRankZeroReads) {
  // Rank 0's first read of the work lasts until rank 1 has read its third field.
  io::write_all("hook", R"(
    [ -e out.h5.partial/journal.h5 ] || exit
    if [ $1 = 1 ]; then echo >>served; exit; fi
    for i in $(seq 200); do [ $(wc -l <served) -ge 6 ] && exit; sleep 0.05; done
    touch waited)");
  shell("touch served");
  const Finished run = shell(
      command_line(to_out_, 2,
                   R"(sh -c 'ON_READ="sh hook $OMPI_COMM_WORLD_RANK" LD_PRELOAD=")" SKYSHARP_FAULTS
                   R"(" exec "$0" "$@"')"));
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_FALSE(exists(Path("waited")));
  expect_undisturbed();
}

TEST_F(Stopping, JobsCountTasksWhereSlurmDoesNot) {
  EXPECT_THAT(shell("SLURM_JOB_NUM_NODES=3 SLURM_NTASKS_PER_NODE=32 bash -c '. " SKYSHARP_SOURCE
                    "/jobs/common.sh; echo $ranks'")
                  .output,
              ::testing::StartsWith("96\n"));
}

}  // namespace
}  // namespace skysharp::testing
