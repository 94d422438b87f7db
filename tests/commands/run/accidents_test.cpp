// A survey in parts, while its files vanish, return, are cut short and are replaced, and its jobs
// are killed. SKYSHARP_TRIALS sets how many seeds are tried.

#include <csignal>
#include <cstdlib>
#include <set>

#include "commands/small_survey.hpp"
#include "core/random.hpp"
#include "io/planes.hpp"

namespace skysharp::testing {
namespace {

class Accidents : public SmallSurvey {
 protected:
  static constexpr int kParts = 2;

  Accidents() {
    create_directory(Path("versions"));
    for (int field = 1; field <= 4; ++field) {
      for (const int version : {0, 1})
        write_field(fmt::format("versions/{}-f{}", version, field), field + 2 * version);
    }
  }

  void trial(int seed) {
    random_ = Random(seed, 0, Purpose::object);
    struck_.clear();
    shell("rm -rf part-* sky.* out.h5; for f in versions/0-*; do cp $f ${f#*-}; done");
    for (int step = 0; step < 10; ++step) {
      if (random_.chance(0.6)) shell(accident());
      random_.chance(0.85) ? run_a_part() : merge();
    }
    for (const std::string& file : struck_) {
      shell(fmt::format("cmp {0} versions/0-{0} || cp versions/1-{0} {0}", file));
    }
    for (int number = 1; number <= kParts; ++number) {
      const Finished again = skysharp(part(number));
      if (again.status == 0) continue;
      // All that may be left is a refusal to replace finished work unasked.
      expect_failure(again, "give --overwrite");
      succeed(part(number) + " --overwrite");
    }
    succeed(merge_);
    succeed("verify out.h5");
    expect_undisturbed();
    for (int number = 1; number <= kParts; ++number) expect_part_undisturbed(number);
  }

 private:
  std::string accident() {
    const std::string file =
        fmt::format("f{}.{}", random_.integer(1, 4), random_.chance(0.6) ? "fits" : "csv");
    struck_.insert(file);
    const std::string version = fmt::format("versions/{}-{}", random_.integer(0, 1), file);
    switch (random_.integer(0, 4)) {
      case 0:
        return "rm -f " + file;
      case 1:
        return fmt::format("truncate -c -s {} {}",
                           file.ends_with("csv") ? 17 : random_.integer(0, 200'000), file);
      case 2:
        return fmt::format("cp {} new; touch -c -r {} new; mv new {}", version, file, file);
      default:
        return fmt::format("cp {} {}", version, file);
    }
  }

  [[nodiscard]] std::string part(int number) const {
    return run_ + fmt::format(" --parts {0} --part {1} --output part-{1}.h5 --mosaic sky.fits",
                              kParts, number);
  }

  void expect_part_undisturbed(int number) const {
    EXPECT_EQ(
        Results(fmt::format("part-{}.h5", number)).digest(),
        undisturbed(run_ + fmt::format(" --parts {} --part {} --mosaic clean.fits --overwrite",
                                       kParts, number)));
    const auto paint = [&](const char* name) {
      const io::FitsHdu mosaic({fmt::format("{}.part-{}.fits", name, number), "1"},
                               io::FitsHdu::Kind::image);
      Image pixels(kRows, kCols);
      mosaic.read_pixels(0, pixels.size(), pixels.data());
      return pixels;
    };
    EXPECT_TRUE((paint("sky") == paint("clean")).all());
  }

  void expect_a_file_named(const Finished& failed) const {
    EXPECT_EQ(failed.status, 2) << failed.output;
    EXPECT_TRUE(std::ranges::any_of(struck_,
                                    [&](const std::string& file) {
                                      return failed.output.find(file) != std::string::npos;
                                    }) ||
                failed.output.find(".h5: exists; to replace it") != std::string::npos)
        << failed.output;
  }

  void run_a_part() {
    const int number = random_.integer(1, kParts);
    const bool killed = random_.chance(0.4);
    std::string faults = killed ? fmt::format("KILL_AT={} ", random_.integer(1, 200)) : "";
    if (random_.chance(0.5)) faults += at_read(random_.integer(1, 6), accident());
    const std::string arguments =
        part(number) + " --checkpoint-interval 0" + (random_.chance(0.3) ? " --overwrite" : "");
    SCOPED_TRACE(faults + " " + arguments);
    const Finished run = with_fault(faults, arguments, random_.chance(0.1) ? 2 : 0);
    if (run.status == 0) return expect_part_undisturbed(number);
    if (!killed || run.status != 128 + SIGKILL) expect_a_file_named(run);
  }

  /// It does not read the inputs, so it answers only for the parts.
  void merge() {
    const Finished merged = skysharp(merge_);
    if (merged.status == 0) {
      succeed("verify out.h5 part-1.h5 part-2.h5");
    } else if (merged.output.find("part-") == std::string::npos) {
      expect_a_file_named(merged);
    }
  }

  const std::string merge_ = "merge part-1.h5 part-2.h5 --output out.h5 --overwrite";
  Random random_{0, 0, Purpose::object};
  std::set<std::string> struck_;
};

TEST_F(Accidents, EndInTheOutputOfAnUndisturbedRunOrNameTheFile) {
  const char* trials = std::getenv("SKYSHARP_TRIALS");
  for (int seed = 1; seed <= (trials != nullptr ? std::stoi(trials) : 4) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    trial(seed);
  }
}

}  // namespace
}  // namespace skysharp::testing
