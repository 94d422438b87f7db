// The export and report commands.

#include <fmt/format.h>
#include <png.h>

#include "io/fits.hpp"
#include "io/planes.hpp"
#include "io/table_reader.hpp"
#include "io/wcs.hpp"
#include "plot/page.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

/// Red, green and blue, side by side in rows that run from the top down.
Pixels<std::uint8_t> read_png(const char* name) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  png_image_begin_read_from_file(&image, name);
  image.format = PNG_FORMAT_RGB;
  decltype(read_png(name)) colours(image.height, 3 * image.width);
  EXPECT_NE(png_image_finish_read(&image, nullptr, colours.data(), 0, nullptr), 0);
  return colours;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Two galaxies on a distorted and turned WCS, and an object that is off the image.
class Finding : public InFolder {
 protected:
  static constexpr std::int64_t kLongId = 9'007'199'254'740'993;  // No double holds it.

  Finding() {
    const Blob psf{12, 12, 1.6};
    create_directory(Path("in"));
    std::vector<std::string> cards;
    for (const char* card :
         {"CTYPE1  = 'RA---TAN-SIP'", "CTYPE2  = 'DEC--TAN-SIP'", "CRPIX1  = 20.5", "CRPIX2  = -7",
          "CRVAL1  = 359.999", "CRVAL2  = -60", "CD1_1   = -4E-5", "CD1_2   = 3E-5",
          "CD2_1   = 3E-5", "CD2_2   = 4E-5", "A_ORDER = 2", "B_ORDER = 2", "A_2_0   = 1E-4",
          "B_1_1   = 2E-4", "BUNIT   = 'adu'"}) {
      cards.emplace_back(card);
    }
    write_image(kImage,
                50 + noise(120, 160) + 3000 * Blob{39, 49, 3, 2, 0.5}.blurred(1.6).draw(120, 160) +
                    600 * Blob{79, 119, 2}.blurred(1.6).draw(120, 160),
                cards);
    write_image("in/psf.fits", psf.draw(25));
    io::write_all("in/objects.csv",
                  fmt::format("id,x,y,FLUX\n{},50,40,3000\n7,120,80,600\n8,900,5,1\n", kLongId));
    run("");
  }

  static void run(const std::string& options) {
    succeed(
        fmt::format("run --image '{}' --catalog in/objects.csv --psf in/psf.fits --stamp-size 45 "
                    "--copy-columns FLUX --output out.h5 --overwrite {}",
                    kImage, options));
  }
  static Image extension(int number) {
    return io::open_cube({"stamps.fits", std::to_string(number)}).read(0);
  }

  static constexpr const char* kImage = "in/<img src=x onerror=alert(1)>&.fits";
};

TEST_F(Finding, TablesHoldEveryColumnExactly) {
  Results results("out.h5");
  for (const std::string name : {"table.fits", "table.csv"}) {
    succeed("export out.h5 --output " + name);
    const auto table = io::open_table({name});
    EXPECT_EQ(table->names().size(), results.file().members("objects").size());
    EXPECT_THAT(table->integers(table->require({"id"})).value(), ElementsAre(kLongId, 7, 8));
    EXPECT_THAT(table->numbers(table->require({"FLUX_input"})), ElementsAre(3000, 600, 1));
    EXPECT_EQ(table->numbers(table->require({"ra"})), results.column("ra"));
    const std::vector flux = table->numbers(table->require({"flux"}));
    EXPECT_EQ(static_cast<float>(flux[0]), results.column<float>("flux")[0]);
    EXPECT_TRUE(std::isnan(flux[2]));
  }
  succeed(fmt::format("export out.h5 --output some.csv --select 'flags & 1 == 0' --ids {} 8 "
                      "--columns id x",
                      kLongId),
          2);
  EXPECT_EQ(io::read_all("some.csv"), fmt::format("id,x\n{},50\n", kLongId));
  succeed("export out.h5 --output none.fits --select 'snr < 0'");
  EXPECT_THAT(io::read_all("none.fits"), HasSubstr("'deg "));
}

TEST_F(Finding, StampsLieWhereTheirObjectsDo) {
  Results results("out.h5");
  EXPECT_THAT(succeed("export out.h5 --output stamps.fits --stamps restored observed psf residual"),
              HasSubstr("Left out 1"));
  EXPECT_TRUE((extension(5) == results.stamp(1)).all());
  EXPECT_LT(relative_error(extension(7), Blob{12, 12, 1.6}.draw(25)), 1e-5);
  for (const char* name : {"5", "6"}) {
    const io::FitsHdu hdu({"stamps.fits", name}, io::FitsHdu::Kind::image);
    EXPECT_EQ(hdu.number("ID"), 7);
    EXPECT_EQ(hdu.text("BUNIT"), "adu");
    const Eigen::Vector2d pixel =
        io::Wcs::parse(hdu.cards(), name)
            ->to_pixel({results.column("ra")[1], results.column("dec")[1]});
    EXPECT_NEAR(pixel.x(), 120 + *hdu.number("LTV1"), 1e-4);
    EXPECT_NEAR(pixel.y(), 80 + *hdu.number("LTV2"), 1e-4);
    const Image pixels = extension(std::stoi(name));
    EXPECT_GT(pixels(std::lround(pixel.y()) - 1, std::lround(pixel.x()) - 1),
              0.8 * pixels.maxCoeff());
  }
  EXPECT_NEAR(std::sqrt(extension(4).square().mean()), 1, 0.1);

  run("--target-fwhm 4");
  succeed("export out.h5 --output stamps.fits --stamps residual --overwrite");
  EXPECT_LT(extension(1).abs().maxCoeff(), 1);  // Smoothed noise, under a peak of 57.
}

TEST_F(Finding, APngHasTheObjectsAcrossAndTheirViewsDown) {
  succeed("export out.h5 --output sheet.png --stamps restored psf --zoom 2");
  const auto colours = read_png("sheet.png");
  ASSERT_EQ(colours.rows(), 2 * 90 + 2);
  ASSERT_EQ(colours.cols(), 3 * (2 * 90 + 2));
  const auto green = [&](Index row, Index col) { return colours(row, 3 * col + 1); };
  EXPECT_EQ(green(92 + 45, 92 + 45), 255);
  EXPECT_EQ(green(92, 92), 0);
  // The first galaxy's major axis rises to the right.
  EXPECT_GT(green(45 - 6, 45 + 10), green(45 + 6, 45 + 10) + 20);
}

TEST_F(Finding, TheReportShowsTheRunAndKeepsNamesAsText) {
  create_directory(Path("elsewhere"));
  ASSERT_EQ(shell("cd elsewhere && " + command_line("report ../out.h5")).status, 0);
  const std::string page = io::read_all("out.html");
  EXPECT_EQ(occurrences(page, "<img "), 3 * 2 * 4);
  EXPECT_THAT(page, HasSubstr(fmt::format("id {} in field 0", kLongId)));
  EXPECT_THAT(page, HasSubstr("2 (66.67%)"));
  EXPECT_THAT(page, HasSubstr(kFlagMeanings[0].meaning));
  EXPECT_THAT(page, HasSubstr("FLUX_input"));
  EXPECT_THAT(page, HasSubstr("&#60;img src=x onerror=alert(1)&#62;&#38;.fits"));
  for (const char* unwanted : {"<script", "http:", "https:", "\"nan", "\"-nan", ">nan", ">-nan"})
    EXPECT_THAT(page, Not(HasSubstr(unwanted)));
}

TEST_F(Finding, TheReportDoesWithoutInputsStampsOrObjects) {
  const auto pictures = [](const std::string& options, const std::string& message) {
    EXPECT_THAT(succeed("report out.h5 --overwrite " + options), HasSubstr(message));
    return occurrences(io::read_all("out.html"), "<img ");
  };
  rename(Path("in"), Path("elsewhere"));
  EXPECT_EQ(pictures("--gallery 1", "No such file"), 3);
  create_directory(Path("moved"));
  rename(Path("elsewhere"), Path("moved/in"));
  EXPECT_EQ(pictures("--gallery 1 --folder moved", "Wrote"), 3 * 4);
  rename(Path("moved/in"), Path("in"));
  write_image(kImage, 3 * noise(120, 160));
  EXPECT_EQ(pictures("--gallery 1", "has changed since the run"), 3);
  run("--no-save-stamps");
  EXPECT_EQ(pictures("--gallery 1", "Wrote"), 3 * 2);
  EXPECT_THAT(skysharp("export out.h5 --output a.png --stamps restored").output,
              HasSubstr("has no stamps"));
  run("--select 'x < 0' --accept-gaps");
  EXPECT_EQ(pictures("", "Wrote"), 0);
}

TEST_F(Finding, BadRequestsAreRefused) {
  io::write_all("taken.csv", "mine");
  for (const auto& [arguments, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"export out.h5 --output taken.csv", "give --overwrite"},
           {"export out.h5 --output a.txt", "must end in"},
           {"export out.h5 --output a.csv --stamps restored", "must end in"},
           {"export out.h5 --output a.fits --stamps sharp", "must be one of"},
           {"export out.h5 --output a.csv --columns colour", "colour"},
           {"export out.h5 --output a.csv --select 'colour > 1'", "colour"},
           {"export out.h5 --output a.csv --ids 99", "no object with the id 99"},
           {"export out.h5 --output a.png --stamps restored --ids 8", "no restored object"},
           {"report out.h5 --output out.h5 --overwrite", "is also an input"},
           {"report out.h5 out.h5", "is a second input"},
           {"report taken.csv", "taken.csv"}}) {
    const Finished refused = skysharp(arguments);
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_THAT(refused.output, HasSubstr(cause));
  }
  EXPECT_EQ(io::read_all("taken.csv"), "mine");
  EXPECT_EQ(shell("find . -name 'a.*' -o -name '*.html'").output, "\n");
  EXPECT_EQ(skysharp("report absent.h5", 2).status, 2);
}

using Exporting = InFolder;

TEST_F(Exporting, KeepsTheRowsInOrderAcrossTilesAndFields) {
  succeed("simulate --output . --count 12 --width 1600 --height 100 --stamp-size 32");
  io::write_all("fields.csv", "image\nimage.fits\nimage.fits\n");
  succeed("run run.toml --field-table fields.csv --method tikhonov --output out.h5");
  succeed("export out.h5 --output all.fits --stamps restored observed");
  Results results("out.h5");
  for (int row = 0; row < 24; ++row) {
    EXPECT_TRUE(
        (io::open_cube({"all.fits", std::to_string(2 * row + 1)}).read(0) == results.stamp(row))
            .all());
    const io::FitsHdu observed({"all.fits", std::to_string(2 * row + 2)}, io::FitsHdu::Kind::image);
    EXPECT_EQ(observed.number("ROW"), row);
    const double x = results.column("x")[row] + observed.number("LTV1").value();
    EXPECT_TRUE(x > 0 && x < observed.axes()[0] + 1) << row;
  }
}

using Restoration = InFolder;

TEST_F(Restoration, IsShownBeforeAndAfter) {
  // Longer than one card of a header.
  const std::string folder(90, 'f');
  create_directory(Path(folder));
  write_image(folder + "/planet.fits", noise(200, 700) + 1e5F * Blob{60, 520, 9}.draw(200, 700),
              {"OBJECT  = '</pre><script>alert(1)</script>'"});
  write_image(folder + "/psf.fits", Blob{7, 7, 1.5}.draw(15));
  succeed(fmt::format(
      "restore {0}/planet.fits --psf {0}/psf.fits --method rl --iterations 3 --output out.fits",
      folder));
  succeed("report out.fits");
  const std::string page = io::read_all("out.html");
  EXPECT_EQ(occurrences(page, "<img "), 5);
  EXPECT_THAT(page, HasSubstr("binned by 2"));
  EXPECT_THAT(page, ::testing::ContainsRegex("x from 4[345]. to [56].., and y from 1 to 160"));
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;alert(1)"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));

  rename(Path(folder), Path("moved"));
  EXPECT_THAT(succeed("report out.fits --overwrite"), HasSubstr("warning: An input is left out"));
  EXPECT_THAT(succeed("report out.fits --overwrite --folder moved"), Not(HasSubstr("warning")));
  EXPECT_THAT(skysharp("report moved/psf.fits").output, HasSubstr("not an output of"));
}

using Pictures = InFolder;

TEST_F(Pictures, APageEmbedsThemInBase64) {
  // Widths that give the PNG files lengths with different remainders.
  for (Index width = 1; width <= 6; ++width) {
    const plot::Picture picture = plot::glow(noise(5, width));
    plot::Page page("");
    page.figures({{{{"", picture}}, ""}}, 10);
    io::write_all("page.html", page.html());
    shell(R"(grep -o 'base64,[^"]*' page.html | cut -d , -f 2 | base64 -d > picture.png)");
    EXPECT_EQ(io::read_all("picture.png"), plot::png(picture));
  }
}

TEST_F(Pictures, BinningAveragesTheKnownPixels) {
  const Image pixels{{1, 3, 5}, {kMissing, 8, 7}, {2, 4, kMissing}};
  const Image means = plot::binned(pixels, 2);
  EXPECT_THAT(std::vector(means.data(), means.data() + means.size()),
              ElementsAre(4, 6, 3, ::testing::IsNan()));
}

}  // namespace
}  // namespace skysharp::testing
