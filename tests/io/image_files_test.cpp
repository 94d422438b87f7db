#include <fitsio.h>
#include <fmt/format.h>

#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "io/planes.hpp"
#include "io/wcs.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ImageFiles = InFolder;

Image read_plane(const std::string& name, std::int64_t plane = 0) {
  return io::open_cube(io::Location::parse(name)).read(plane);
}
std::string unreadable(const std::string& name) {
  return refusal([&] { read_plane(name); });
}

void write_npy(const std::string& description, const std::string& data) {
  const std::string header = "{" + description + ", }\n";
  io::write_all("a.npy", std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) +
                             '\0' + header + data);
}

TEST_F(ImageFiles, NpyInEitherOrderAndEndianness) {
  using namespace std::string_literals;
  write_npy("'descr': '>i2', 'fortran_order': False, 'shape': (2, 1, 2)", "\0\1\0\2\1\0\xff\xff"s);
  EXPECT_TRUE((read_plane("a.npy", 1) == Image{{256, -1}}).all());
  write_npy("'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 3)",
            "\0\1\2\3\4\5\6\7\10\11\12\13"s);
  EXPECT_TRUE((read_plane("a.npy", 1) == Image{{1, 5, 9}, {3, 7, 11}}).all());
  write_npy("'descr': '<f4', 'fortran_order': False, 'shape': (1000000, 8, 8)", "short");
  EXPECT_THAT(unreadable("a.npy"), HasSubstr("a.npy: is truncated"));
  write_npy("'descr': '|O', 'fortran_order': False, 'shape': (1, 1)", "pickled!");
  EXPECT_THAT(unreadable("a.npy"), HasSubstr("real numbers"));
}

TEST_F(ImageFiles, ExtensionsByNameOrNumberAndPlanes) {
  io::FitsWriter file("a.fits");
  file.add_image({});
  for (int i = 0; const char* name : {"SCI", "RMS"}) {
    file.add_image({3, 2, 2}, name);
    file.write_pixels(0, noise(4, 3, i++));
  }
  file.finish();
  EXPECT_TRUE((read_plane("a.fits[rms]") == noise(4, 3, 1).topRows(2)).all());
  EXPECT_TRUE((read_plane("a.fits[1][*,*,2:2]") == noise(4, 3, 0).bottomRows(2)).all());
  EXPECT_THAT(unreadable("a.fits"),
              HasSubstr("more than one image; choose one, such as [SCI] [RMS]"));
  EXPECT_THAT(unreadable("a.fits[WHT]"), HasSubstr("names no image"));
  EXPECT_THAT(unreadable("a.fits[1][*,*,3]"), HasSubstr("only 2 planes"));
  EXPECT_THAT(unreadable("a.fits[1][1:2,1:2]"), HasSubstr("only [EXTENSION]"));
}

TEST_F(ImageFiles, CompressedAndScaledImages) {
  Image pixels = (100 * noise(20, 30)).round() / 4 + 1000;
  for (const char* name : {"plain.fits", "zipped.fits.gz", "tiled.fits.fz[compress]"}) {
    fitsfile* file = nullptr;
    int status = 0;
    std::array<long, 2> axes{30, 20};
    std::vector<short> stored(600);
    for (int i = 0; i < 600; ++i) stored[i] = static_cast<short>(4 * (pixels(i) - 1000));
    fits_create_file(&file, name, &status);
    fits_create_img(file, SHORT_IMG, 2, axes.data(), &status);
    fits_write_img(file, TSHORT, 1, 600, stored.data(), &status);
    fits_update_key_dbl(file, "BSCALE", 0.25, 4, nullptr, &status);
    fits_update_key_dbl(file, "BZERO", 1000, 4, nullptr, &status);
    ASSERT_EQ(fits_close_file(file, &status), 0);
    EXPECT_TRUE((read_plane(io::Location::parse(name).file) == pixels).all()) << name;
  }
}

TEST_F(ImageFiles, AnExtensionIsChosenByItsVersionAndMayHaveSpareAxes) {
  io::FitsWriter file("a.fits");
  file.add_image({});
  for (const int version : {1, 2}) {
    file.add_image({9, 8, 1, 1, 1}, "SCI");
    file.set("EXTVER", std::int64_t{version});
    file.write_pixels(0, noise(8, 9, version));
  }
  file.finish();
  EXPECT_THAT(unreadable("a.fits[SCI]"), HasSubstr("such as [1] [2]"));
  const Box box{2, 3, 4, 5};
  Image part(box.rows, box.cols);
  io::FitsHdu(io::Location::parse("a.fits[sci, 2]"), io::FitsHdu::Kind::image)
      .read_box(0, box, part.data());
  EXPECT_TRUE((part == cut(noise(8, 9, 2), box)).all());
}

TEST_F(ImageFiles, DamagedFilesAreNamed) {
  write_image("a.fits", noise(100, 100));
  std::filesystem::resize_file("a.fits", 20'000);
  EXPECT_THAT(unreadable("a.fits"), HasSubstr("a.fits: is truncated"));
  io::write_all("a.fits", "hello");
  EXPECT_THAT(unreadable("a.fits"), HasSubstr("neither a FITS nor an npy file"));
  EXPECT_THAT(unreadable("b.fits"), HasSubstr("b.fits: No such file"));
  write_image("a.fits", noise(2, 2000));
  EXPECT_THAT(unreadable("a.fits"), HasSubstr("limit"));
}

TEST_F(ImageFiles, AFailedWriteKeepsTheEarlierFileAndLeavesNoOther) {
  io::write_all("a.csv", "earlier");
  const auto fail_halfway = [](std::ostream& stream) {
    stream << "later" << std::flush;
    stream.setstate(std::ios::badbit);
  };
  EXPECT_THROW(io::write_stream("a.csv", fail_halfway), std::system_error);
  EXPECT_EQ(io::read_all("a.csv"), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), 1);
}

std::optional<io::Wcs> make_wcs(const std::string& projection,
                                std::map<std::string, double> values) {
  values.insert({{"CRPIX1", 1000},
                 {"CRPIX2", 2000},
                 {"CRVAL1", 359.98},
                 {"CRVAL2", -62},
                 {"CD1_1", -7e-5},
                 {"CD1_2", 1e-5},
                 {"CD2_1", 1.1e-5},
                 {"CD2_2", 7e-5}});
  std::vector cards{"CTYPE1  = 'RA---" + projection + "'", "CTYPE2  = 'DEC--" + projection + "'"};
  for (const auto& [keyword, value] : values)
    cards.push_back(fmt::format("{:<8}= {:G}", keyword, value));
  for (std::string& card : cards) card.resize(80, ' ');
  return io::Wcs::parse(cards, "header");
}

// The positions are those of astropy's all_pix2world.
TEST(Wcs, MatchesAstropy) {
  const std::map<std::string, double> scamp{
      {"PV1_1", 1.002}, {"PV1_4", 0.03}, {"PV1_7", -0.2}, {"PV2_1", 0.998}, {"PV2_5", 0.02}};
  const std::map<std::string, double> sip{
      {"A_ORDER", 2}, {"B_ORDER", 2}, {"A_2_0", 2e-6}, {"A_1_1", -1e-6}, {"B_0_2", 3e-6}};
  const Eigen::Vector2d pixel(101.5, 3800.25);
  for (const auto& [wcs, sky] :
       {std::pair(make_wcs("TAN", {}), Eigen::Vector2d(0.1516611790, -61.8837592734)),
        std::pair(make_wcs("TPV", scamp), Eigen::Vector2d(0.1521966727, -61.8838029744)),
        std::pair(make_wcs("TAN", scamp), Eigen::Vector2d(0.1521966727, -61.8838029744)),
        std::pair(make_wcs("TAN-SIP", sip), Eigen::Vector2d(0.1513833878, -61.8830434778))}) {
    EXPECT_LT((wcs.value().to_sky(pixel) - sky).norm(), 1e-9);
    EXPECT_LT((wcs.value().to_pixel(sky) - pixel).norm(), 1e-4);
  }
}

TEST(Wcs, JacobianPointsWestAndNorth) {
  const Eigen::Matrix2d expected = 3600 * Eigen::Matrix2d{{7e-5, -1e-5}, {1.1e-5, 7e-5}};
  EXPECT_LT((make_wcs("TAN", {}).value().jacobian({1000, 2000}) - expected).norm(), 1e-7);
}

}  // namespace
}  // namespace skysharp::testing
