// Compressed files with damage, which CFITSIO itself does not survive.

#include <fstream>

#include <fitsio.h>
#include <fmt/format.h>

#include "core/random.hpp"
#include "io/files.hpp"
#include "io/planes.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

class Damage : public InFolder {
 protected:
  static std::string compressed(const std::string& how, int type = LONG_IMG) {
    fitsfile* file = nullptr;
    int status = 0;
    std::array<long, 2> axes{70, 50};
    Image pixels = (20 * noise(axes[1], axes[0]) + 500).round();
    fits_create_file(&file, fmt::format("!whole.fz[compress {}]", how).c_str(), &status);
    fits_create_img(file, type, 2, axes.data(), &status);
    if (type == FLOAT_IMG) {
      fits_write_img(file, TFLOAT, 1, pixels.size(), pixels.data(), &status);
    } else if (type == SHORT_IMG) {
      fits_write_img(file, TSHORT, 1, pixels.size(), Pixels<short>(pixels.cast<short>()).data(),
                     &status);
    } else {
      fits_write_img(file, TINT, 1, pixels.size(), Pixels<int>(pixels.cast<int>()).data(), &status);
    }
    EXPECT_EQ(fits_close_file(file, &status), 0) << how;
    return io::read_all("whole.fz");
  }

  static std::string with_card(std::string bytes, const std::string& keyword,
                               const std::string& value) {
    const std::size_t card = bytes.find(fmt::format("{:8}=", keyword), 2880);
    return card == std::string::npos ? bytes
                                     : bytes.replace(card + 10, 20, fmt::format("{:>20}", value));
  }

  static std::string refusal_of(const std::string& bytes) {
    const Path name = fmt::format("damaged{}.fz", ++files);
    std::ofstream(name) << bytes;
    std::string cause = refusal([&] { std::ignore = io::open_cube({name}).read(0); });
    remove(name);
    return cause;
  }

  static inline int files = 0;
};

TEST_F(Damage, AHeaderIsNamedAsDamaged) {
  for (const auto& [keyword, value] :
       {std::pair("ZTILE1", "0"), std::pair("ZVAL1", "0"), std::pair("ZTILE2", "-3"),
        std::pair("ZBITPIX", "7"), std::pair("ZNAXIS2", "500"),
        std::pair("TFIELDS", "2147483647")}) {
    EXPECT_THAT(refusal_of(with_card(compressed("R"), keyword, value)),
                ::testing::ContainsRegex("damaged[0-9]+.fz: is .*damaged"))
        << keyword;
  }
}

TEST_F(Damage, ToPixelsIsFoundByTheirChecksum) {
  compressed("R");
  fitsfile* file = nullptr;
  int status = 0;
  fits_open_image(&file, "whole.fz", READWRITE, &status);
  fits_write_chksum(file, &status);
  ASSERT_EQ(fits_close_file(file, &status), 0);
  write_image("psf.fits", Blob{7, 7, 1.5}.draw(15));
  io::write_all("one.csv", "x,y\n31,31\n");
  const std::string run = "run --image whole.fz --psf psf.fits --catalog one.csv --output ";
  succeed(run + "sound.h5");
  std::string bytes = io::read_all("whole.fz");
  bytes[2 * 2880 + 1000] ^= 1;
  io::write_all("whole.fz", bytes);
  expect_refusal(run + "out.h5", "whole.fz: is damaged: its compressed data do not match");
  expect_refusal("restore whole.fz --psf psf.fits --output out.fits", "do not match");
}

TEST_F(Damage, CostsItsOwnFieldOfASurvey) {
  io::write_all("a.fz", with_card(compressed("R"), "ZTILE1", "0"));
  io::write_all("b.fz", compressed("R"));
  write_image("psf.fits", Blob{7, 7, 1.5}.draw(15));
  write_image("c", noise(200, 200));
  shell("gzip c; head -c 50000 c.gz >c.fz");
  remove(Path("whole.fz"));
  io::write_all("one.csv", "x,y\n31,31\n");
  const Finished run =
      skysharp("run --image '*.fz' --psf psf.fits --catalog one.csv --output out.h5", 2);
  expect_failure(run, "a.fz: is damaged");
  expect_failure(run, "c.fz: is truncated");
  EXPECT_THAT(run.output, HasSubstr("Restored 1 of 3 objects"));
}

/// SKYSHARP_TRIALS sets how many files of each kind are tried.
TEST_F(Damage, AtRandomIsReadOrRefusedAndNeverFatal) {
  const std::array keywords{"ZTILE1", "ZTILE2", "ZNAXIS", "ZNAXIS1", "ZNAXIS2",  "ZBITPIX", "ZVAL1",
                            "ZVAL2",  "NAXIS1", "NAXIS2", "PCOUNT",  "ZDITHER0", "TFIELDS"};
  const std::array values{"0",  "-1",  "1",  "2",   "3",          "8",           "16",
                          "64", "-64", "71", "999", "2147483647", "-2147483648", "T"};
  const char* trials = std::getenv("SKYSHARP_TRIALS");
  Random random(1, 0, Purpose::object);
  int refused = 0;
  for (const auto& [how, type] :
       {std::pair("R", LONG_IMG), std::pair("R", SHORT_IMG), std::pair("R", FLOAT_IMG),
        std::pair("G", LONG_IMG), std::pair("G", FLOAT_IMG), std::pair("H", LONG_IMG),
        std::pair("H", SHORT_IMG), std::pair("P", LONG_IMG)}) {
    const std::string whole = compressed(how, type);
    ASSERT_EQ(refusal_of(whole), "") << how;
    for (int trial = 0; trial < (trials != nullptr ? std::stoi(trials) : 150); ++trial) {
      std::string bytes = whole;
      if (trial % 2 == 0) {
        bytes = with_card(bytes, keywords[random() % keywords.size()],
                          values[random() % values.size()]);
      } else {
        for (std::int64_t hits = random.integer(1, 8); hits > 0; --hits)
          bytes[random.integer(2 * 2880, std::ssize(bytes) - 1)] = static_cast<char>(random());
      }
      refused += refusal_of(bytes).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace skysharp::testing
