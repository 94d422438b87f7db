#pragma once

#include <fmt/format.h>

#include "io/files.hpp"
#include "support.hpp"

namespace skysharp::testing {

/// Four fields of three tiles each, f1 to f4, and a spare one that is not in the survey.
class SmallSurvey : public InFolder {
 protected:
  static constexpr Index kRows = 48;
  static constexpr Index kCols = 1600;

  SmallSurvey() {
    write_image("psf.fits", Blob{7, 7, 1.5}.draw(15));
    std::string table = "image,catalog\n";
    for (int field = 1; field <= 4; ++field) {
      write_field(fmt::format("f{}", field), field);
      table += fmt::format("f{0}.fits,f{0}.csv\n", field);
    }
    write_field("spare", 5);
    io::write_all("fields.csv", table);
  }

  /// It has 5 + seed objects, in an order that mixes the tiles.
  static void write_field(const std::string& name, int seed) {
    Image image = noise(kRows, kCols, seed);
    std::string catalog = "id,x,y,mag\n";
    for (int i = 0; i < 5 + seed; ++i) {
      const int x = 40 + i % 3 * 540 + i * 40;
      add_overlap(image, Box::of(image), (900 + 50 * i) * Blob{16, 16, 2.5}.draw(33),
                  Box::around(24, x - 1, 33, 33));
      catalog += fmt::format("{},{},25,{}.5\n", 100 * seed + i, x, 20 + i);
    }
    write_image(name + ".fits", image);
    io::write_all(name + ".csv", catalog);
  }

  /// What a run that nothing disturbs gives on the files as they are now.
  static std::map<std::string, std::uint64_t> undisturbed(const std::string& run) {
    remove(Path("clean.h5"));
    succeed(run + " --output clean.h5");
    return Results("clean.h5").digest();
  }

  void expect_undisturbed(const Path& output = "out.h5") const {
    EXPECT_EQ(Results(output).digest(), undisturbed(run_));
    EXPECT_THAT(Results(output).file().get_texts("fields/error"), ::testing::Each(""));
  }

  /// A fault that runs a shell command before the n-th read of pixels.
  static std::string at_read(int n, const std::string& command) {
    return fmt::format("ON_READ='[ $1 != {} ] || {{ {}; }}'", n, command);
  }
  /// How often a successful command reads pixels.
  static std::size_t reads_of(const std::string& arguments) {
    io::write_all("reads", "-");
    const Finished finished = with_fault("ON_READ='echo >>reads'", arguments);
    EXPECT_EQ(finished.status, 0) << finished.output;
    return file_size(Path("reads")) - 1;
  }

  const std::string options_ = " --psf psf.fits --method tikhonov --stamp-size 16 --threads 1";
  std::string run_ = "run --field-table fields.csv --copy-columns mag" + options_;
  const std::string to_out_ = run_ + " --output out.h5";
  /// Planning reads the PSF of each field, and so does the work, before one band of pixels.
  static constexpr int kPlanningReads = 4;
  static constexpr int kReadsOfAField = 2;
};

}  // namespace skysharp::testing
